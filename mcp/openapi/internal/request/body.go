package request

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

const anyBytes = "application/octet-stream"

// encodeBody returns no content type if there is no body.
func encodeBody(body *spec.Body, given json.RawMessage) (data []byte, contentType string, err error) {
	if body == nil || given == nil {
		return nil, "", nil
	}
	if body.Encoding == spec.JSON {
		return given, concrete(body.MediaType, "application/json"), nil
	}
	value := decode(given)
	if body.Encoding == spec.Raw {
		f, err := readFile(value)
		return f.content, cmp.Or(f.contentType, concrete(body.MediaType, anyBytes)), err
	}
	members, ok := value.(map[string]any)
	if !ok {
		return nil, "", errors.New("it is a form, and must be an object")
	}
	maps.DeleteFunc(members, func(_ string, member any) bool { return member == nil })
	if body.Encoding == spec.Multipart {
		return encodeMultipart(body, members)
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		field, member := fieldOf(body, name), members[name]
		if _, isObject := member.(map[string]any); isObject && field.Style == "" || spec.EncodingOf(field.MediaType) == spec.JSON {
			member = asJSON(member)
		}
		pairs = append(pairs, formPairs(field, member)...)
	}
	return []byte(strings.Join(pairs, "&")), body.MediaType, nil
}

// concrete returns a media type that can be sent, in place of a range such as "image/*" or a list.
func concrete(mediaType, otherwise string) string {
	if _, _, err := mime.ParseMediaType(mediaType); err != nil || strings.Contains(mediaType, "*") {
		return otherwise
	}
	return mediaType
}

func fieldOf(body *spec.Body, name string) spec.Param {
	if i := slices.IndexFunc(body.Fields, func(field spec.Param) bool { return field.Name == name }); i >= 0 {
		return body.Fields[i]
	}
	return spec.Param{Name: name, Explode: true}
}

// file is an upload, or any other part of a form.
type file struct {
	content           []byte
	name, contentType string
}

// readFile takes a text, or {text or base64, filename?, contentType?}.
func readFile(value any) (f file, err error) {
	members, isObject := value.(map[string]any)
	if !isObject {
		return file{content: []byte(plain(value))}, nil
	}
	f.name, _ = members["filename"].(string)
	f.contentType, _ = members["contentType"].(string)
	if f.contentType != "" && (concrete(f.contentType, "") == "" || strings.ContainsAny(f.contentType, "\r\n")) {
		return f, fmt.Errorf("%.80q is no media type", f.contentType)
	}
	text, hasText := members["text"].(string)
	encoded, hasBase64 := members["base64"].(string)
	if hasText == hasBase64 {
		return f, errors.New(`a file has either "text" or "base64"`)
	}
	f.content = []byte(text)
	if hasBase64 {
		f.content, err = base64.StdEncoding.DecodeString(encoded)
	}
	return f, err
}

func encodeMultipart(body *spec.Body, members map[string]any) (data []byte, contentType string, err error) {
	var out bytes.Buffer
	form := multipart.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		field := fieldOf(body, name)
		for _, value := range partsOf(field, members[name]) {
			if err := writePart(form, field, value); err != nil {
				return nil, "", fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	kind, _, _ := strings.Cut(concrete(body.MediaType, "multipart/form-data"), ";")
	err = form.Close()
	return out.Bytes(), kind + "; boundary=" + form.Boundary(), err
}

// partsOf returns the values of a field that each take a part.
func partsOf(field spec.Param, value any) []any {
	items, isList := value.([]any)
	switch {
	case !isList:
		return []any{value}
	case field.File:
		return items
	case spec.EncodingOf(field.MediaType) == spec.JSON:
		return []any{value}
	case !field.Explode:
		return []any{joined(field, value, func(text string) string { return text })}
	}
	return items
}

func writePart(form *multipart.Writer, field spec.Param, value any) (err error) {
	f := file{content: []byte(asDocument(value, field.MediaType)), contentType: concrete(field.MediaType, "")}
	disposition := `form-data; name="` + quote(field.Name) + `"`
	if field.File {
		if f, err = readFile(value); err != nil {
			return err
		}
		f.contentType = cmp.Or(f.contentType, concrete(field.MediaType, anyBytes))
		disposition += `; filename="` + quote(cmp.Or(f.name, field.Name)) + `"`
	} else if _, isObject := value.(map[string]any); isObject {
		f.contentType = cmp.Or(f.contentType, "application/json")
	}
	header := textproto.MIMEHeader{"Content-Disposition": {disposition}}
	if f.contentType != "" {
		header.Set("Content-Type", f.contentType)
	}
	part, err := form.CreatePart(header)
	if err != nil {
		return err
	}
	_, err = part.Write(f.content)
	return err
}

// quote escapes a name in a part's header as browsers do.
func quote(name string) string {
	return strings.NewReplacer(`"`, "%22", `\`, "%5C", "\r", "%0D", "\n", "%0A").Replace(name)
}
