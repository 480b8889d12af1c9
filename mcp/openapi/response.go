package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/content"
	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

// maxRepeated is the largest JSON that a script gets both as data and as text. Both count towards its limit.
const maxRepeated = 64 << 10

// result words a response. A script reads the status and the headers apart, and gets the body alone as text.
func (c *client) result(resp *http.Response, body []byte, forScript bool) tool.Result {
	result := tool.Result{HTTP: &tool.HTTPResponse{Status: resp.StatusCode, Headers: c.headers(resp.Header)}}
	contentType := resp.Header.Get("Content-Type")
	text, isText := decodeText(body, contentType)
	if isText {
		result.Text = c.hide(text)
		result.Structured = asJSON(result.Text, contentType)
	} else {
		setBinary(&result, body, contentType, forScript)
	}
	if isText && result.Structured != nil {
		result.Text = string(result.Structured) // without its indentation
	}
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))
	switch {
	case resp.StatusCode >= 400:
		result.IsError = true
		result.Text = strings.TrimSuffix(status+notes(result.HTTP.Headers, " ")+": "+result.Text, ": ")
	case resp.StatusCode >= 300 && resp.StatusCode != http.StatusNotModified:
		// After a write it means that nothing was done. After a read it is the answer, such as a download's address.
		result.IsError = resp.Request.Method != http.MethodGet && resp.StatusCode != http.StatusSeeOther
		result.Text = status + ", which was not followed" + notes(result.HTTP.Headers, " ")
	case result.Text == "":
		result.Text = status + notes(result.HTTP.Headers, " ")
	case !forScript:
		result.Text += notes(result.HTTP.Headers, "\n")
	case len(result.Structured) > maxRepeated:
		result.Text = "The body is in structuredContent."
	}
	return result
}

// headers leaves out those that are credentials themselves.
func (c *client) headers(header http.Header) map[string]string {
	kept := make(map[string]string, len(header))
	for name, values := range header {
		if name != "Set-Cookie" && name != "Authorization" {
			kept[strings.ToLower(name)] = c.hide(strings.Join(values, ", "))
		}
	}
	return kept
}

// notes returns the headers that a model needs to go on: where the rest of a list is, where something
// was made, and when to try again. Each follows the separator.
func notes(headers map[string]string, separator string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		paging := slices.ContainsFunc([]string{"page", "pagination", "cursor", "total", "next", "continuation"}, func(word string) bool {
			return strings.Contains(name, word)
		})
		if paging || name == "link" || name == "location" || name == "retry-after" || name == "content-range" {
			text += fmt.Sprintf("%s[%s: %.1000s]", separator, name, headers[name])
		}
	}
	return text
}

// decodeText returns a body in UTF-8, and whether it is text at all.
func decodeText(body []byte, contentType string) (string, bool) {
	_, params, _ := mime.ParseMediaType(contentType)
	if decoder, err := charset.NewReaderLabel(params["charset"], bytes.NewReader(body)); err == nil {
		body, _ = io.ReadAll(decoder) // it reads from memory, and replaces what it cannot decode
	}
	return textfile.TrimBOM(string(body)), utf8.Valid(body) && !bytes.Contains(body, []byte{0})
}

// asJSON returns nil for a body that is not JSON. An object or a list is taken for JSON whatever its stated type.
func asJSON(text, contentType string) json.RawMessage {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) != nil {
		return nil
	}
	if first := compact.Bytes()[0]; first != '{' && first != '[' && spec.EncodingOf(contentType) != spec.JSON {
		return nil
	}
	return compact.Bytes()
}

// setBinary words a body that is no text.
func setBinary(result *tool.Result, body []byte, contentType string, forScript bool) {
	result.Text = fmt.Sprintf("[%d bytes of %.100s]", len(body), contentType)
	if image, ok := content.Image(body); ok {
		result.Images = []model.Image{image}
	}
	if forScript { // in the form that an upload takes
		result.Structured, _ = json.Marshal(map[string]any{"contentType": contentType, "base64": body})
	}
}
