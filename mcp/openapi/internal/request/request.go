// Package request writes an operation's arguments as an HTTP request.
//
// Arguments come from a model, which reads strangers' text. So each value is escaped for its place, and
// none can reach another path, add a parameter or start a header.
package request

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

// New returns the request for a call. base is the API's address, whose own query is kept.
func New(ctx context.Context, base *url.URL, op *spec.Operation, args json.RawMessage) (*http.Request, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(args, &given); err != nil {
		return nil, errors.New("the arguments must be a JSON object")
	}
	p := parts{header: http.Header{}, fixed: base.Query()}
	for _, param := range op.Params {
		if err := p.add(param, decode(given[param.Key()])); err != nil {
			return nil, fmt.Errorf("%s: %w", param.Key(), err)
		}
	}
	address, err := p.address(base, op.Path)
	if err != nil {
		return nil, err
	}
	body, contentType, err := encodeBody(op.Body, given[spec.BodyKey])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.BodyKey, err)
	}
	req, err := http.NewRequestWithContext(ctx, op.Method, "", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.URL, req.Header = address, p.header
	for name, value := range map[string]string{"Content-Type": contentType, "Accept": op.Accept, "Cookie": strings.Join(p.cookies, "; ")} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	return req, nil
}

// decode keeps each number as it was written. It returns nil for what is absent or null.
func decode(text json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it is a part of valid JSON, or empty
	return value
}

// parts gathers a request's parameters, each escaped.
type parts struct {
	// fixed is the query that the settings give, which no argument may add to.
	fixed url.Values
	// placeholders holds each "{name}" of the path, followed by its value.
	placeholders   []string
	query, cookies []string
	header         http.Header
}

func (p *parts) add(param spec.Param, value any) error {
	if value != nil && param.MediaType != "" {
		value = asDocument(value, param.MediaType)
	}
	switch {
	case param.In == spec.InPath && (value == nil || value == ""):
		return errors.New("it is a part of the path, and cannot be empty")
	case param.In == spec.InPath:
		p.placeholders = append(p.placeholders, "{"+param.Name+"}", pathValue(param, value))
	case value == nil:
	case param.In == spec.InHeader:
		text := joined(param, value, func(text string) string { return text })
		if strings.ContainsFunc(text, unicode.IsControl) {
			return errors.New("it is a header, and cannot hold a line break or a control character")
		}
		p.header.Set(param.Name, text)
	case param.In == spec.InCookie:
		p.cookies = append(p.cookies, formPairs(param, value)...)
	default:
		for _, pair := range formPairs(param, value) {
			escaped, _, _ := strings.Cut(pair, "=")
			if name, _ := url.QueryUnescape(escaped); p.fixed.Has(name) {
				return fmt.Errorf("the settings give the parameter %q", name)
			}
			p.query = append(p.query, pair)
		}
	}
	return nil
}

// address fills in a path. Some descriptions tell operations apart by a query or a fragment in it.
func (p *parts) address(base *url.URL, template string) (*url.URL, error) {
	fill := strings.NewReplacer(p.placeholders...)
	template, _, _ = strings.Cut(template, "#")
	template, ownQuery, _ := strings.Cut(template, "?")
	segments := strings.Split(strings.TrimPrefix(template, "/"), "/")
	for i, written := range segments {
		segments[i] = fill.Replace(escapeLiteral(written))
		// Servers take an escaped dot for a dot, so no escape would help.
		if text, _ := url.PathUnescape(segments[i]); text == "." || text == ".." || text == "" && written != "" {
			return nil, fmt.Errorf("%q cannot be a part of the path %s", text, template)
		}
	}
	address := *base
	address.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + "/" + strings.Join(segments, "/")
	var err error
	if address.Path, err = url.PathUnescape(address.RawPath); err != nil {
		return nil, fmt.Errorf("the path %s is malformed: %w", template, err)
	}
	var query []string
	for _, part := range append([]string{base.RawQuery, fill.Replace(escapeLiteral(ownQuery))}, p.query...) {
		if part != "" {
			query = append(query, part)
		}
	}
	address.RawQuery = strings.Join(query, "&")
	return &address, nil
}

// escapeLiteral escapes what a description's own text may not hold in a URL, and leaves its placeholders.
// Given one such character, net/url would write the path anew, and undo the escapes of the values.
func escapeLiteral(text string) string {
	var out strings.Builder
	for text != "" {
		length := 1
		switch end := strings.IndexByte(text, '}'); {
		case text[0] == '{' && end > 0:
			length = end + 1
			out.WriteString(text[:length])
		case strings.ContainsRune("!$&'()*+,;=:@%", rune(text[0])):
			out.WriteByte(text[0])
		default:
			out.WriteString(escape(text[:1]))
		}
		text = text[length:]
	}
	return out.String()
}
