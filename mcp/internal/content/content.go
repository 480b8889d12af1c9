// Package content turns MCP's content blocks into the text and images that a model reads.
package content

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

// Block is a content block of any kind, or the contents of a resource.
type Block struct {
	Type, Text             string
	Data, Blob, MimeType   string
	URI, Name, Description string
	Resource               *Block
}

// Result converts the result of a tool call.
func Result(raw json.RawMessage) (tool.Result, error) {
	var wire struct {
		Content           json.RawMessage
		StructuredContent json.RawMessage
		IsError           bool
	}
	var blocks []Block
	err := jsonfile.Decode(raw, &wire)
	if err == nil && wire.Content != nil {
		err = jsonfile.Decode(wire.Content, &blocks)
		if blocks != nil {
			err = nil // A block of a new kind may use the same keys for other types.
		}
	}
	if err != nil {
		return tool.Result{}, fmt.Errorf("its result is malformed: %w", err)
	}
	result := tool.Result{Content: wire.Content, IsError: wire.IsError}
	if blocks == nil {
		result.Content = json.RawMessage("[]")
	}
	if string(wire.StructuredContent) != "null" {
		result.Structured = wire.StructuredContent
	}
	result.Text, result.Images = Render(blocks)
	if result.Text == "" {
		result.Text = string(result.Structured)
	}
	return result, nil
}

// ForModel returns a result's text, followed by its structured content unless the text says the same.
// The protocol asks a server to repeat that content as text, but many give only a summary.
func ForModel(result tool.Result) string {
	if result.Structured == nil || repeats(result.Text, result.Structured) {
		return result.Text
	}
	return result.Text + "\n" + string(result.Structured)
}

// repeats reports whether text is the structured content, or the one member in which an SDK has wrapped it.
func repeats(text string, structured json.RawMessage) bool {
	if strings.Contains(text, string(structured)) {
		return true
	}
	var data, said any
	_ = json.Unmarshal(structured, &data) // it is a part of a message that was read as JSON
	isJSON := json.Unmarshal([]byte(text), &said) == nil
	forms := []any{data}
	if wrapper, ok := data.(map[string]any); ok && len(wrapper) == 1 {
		forms = slices.AppendSeq(forms, maps.Values(wrapper))
	}
	return slices.ContainsFunc(forms, func(form any) bool { return form == any(text) || isJSON && reflect.DeepEqual(form, said) })
}

// Render returns the text of blocks, with a note in place of each that a model cannot take.
func Render(blocks []Block) (text string, images []model.Image) {
	var parts []string
	for _, b := range blocks {
		heading := ""
		if b.Resource != nil {
			b = *b.Resource
			heading = "[" + b.URI + "]\n"
		}
		switch encoded := cmp.Or(b.Data, b.Blob); {
		case b.Type == "resource_link":
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[resource %q at %s] %s", b.Name, b.URI, b.Description)))
		case encoded != "":
			if note, image := binary(encoded, b.MimeType); image != nil {
				images = append(images, *image)
			} else {
				parts = append(parts, heading+note)
			}
		case b.Text != "" || b.Type == "text" || b.Type == "":
			parts = append(parts, heading+b.Text)
		default:
			parts = append(parts, fmt.Sprintf("[content of type %q, not shown]", b.Type))
		}
	}
	return strings.Join(parts, "\n"), images
}

// binary returns base64 as an image, as text, or else as a note of what it is.
func binary(encoded, stated string) (note string, image *model.Image) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return fmt.Sprintf("[%s content that is not valid base64]", cmp.Or(stated, "binary")), nil
	}
	kind := http.DetectContentType(data)
	if strings.HasPrefix(kind, "text/") && strings.HasSuffix(kind, "utf-8") {
		return string(data), nil
	}
	if image, ok := Image(data); ok {
		return "", &image
	}
	return fmt.Sprintf("[%s, %d bytes, not shown]", cmp.Or(stated, kind), len(data)), nil
}

// Image reports whether data is an image that a model can take. It goes by the bytes, since a model service
// refuses one whose stated type is wrong.
func Image(data []byte) (model.Image, bool) {
	kind := http.DetectContentType(data)
	return model.Image{MediaType: kind, Data: data}, slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind)
}
