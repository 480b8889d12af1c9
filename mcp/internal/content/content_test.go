package content

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/tool"
)

func TestResult(t *testing.T) {
	encode := func(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }
	for result, want := range map[string]string{
		`{"structuredContent": {"n": 9007199254740993}}`:                                                    `{"n": 9007199254740993} []`,
		`{"content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]}`:                       "a\nb []",
		`{"content": [{"type": "image", "mimeType": "image/png", "data": "` + encode("GIF89a\x00") + `"}]}`: " [image/gif]",
		`{"content": [{"type": "image", "mimeType": "image/png", "data": "!"}]}`:                            "[image/png content that is not valid base64] []",
		`{"content": [{"type": "image", "data": "` + encode("GIF89a"+strings.Repeat("x", 4<<20)) + `"}]}`:   " [image/gif]", // the host scales it down
		`{"content": [{"type": "audio", "mimeType": "audio/wav", "data": "AAAA"}]}`:                         "[audio/wav, 3 bytes, not shown] []",
		`{"content": [{"type": "resource", "resource": {"uri": "a://b", "blob": "` + encode("hi") + `"}}]}`: "[a://b]\nhi []",
		`{"content": [{"type": "resource_link", "uri": "a://b", "name": "B"}, {"type": "hologram"}]}`:       "[resource \"B\" at a://b]\n[content of type \"hologram\", not shown] []",
		`{"content": [{"type": "chart", "data": {"x": 1}}, {"type": "text", "text": "still here"}]}`:        "[content of type \"chart\", not shown]\nstill here []",
	} {
		r, err := Result([]byte(result))
		var kinds []string
		for _, image := range r.Images {
			kinds = append(kinds, image.MediaType)
		}
		if got := fmt.Sprint(r.Text, " ", kinds); err != nil || got != want {
			t.Errorf("%.200s: got %q, %v; want %q", result, got, err, want)
		}
	}
}

func TestStructuredContentReachesTheModelOnce(t *testing.T) {
	for _, c := range []struct{ text, structured, want string }{
		{"Found one.", `{"id":7}`, "Found one.\n{\"id\":7}"},
		{"{\n \"b\": 2, \"a\": 1}", `{"a":1,"b":2}`, ""},
		{"sunny", `{"result":"sunny"}`, ""},
		{"[1, 2]", `{"result":[1,2]}`, ""},
		{`Here: {"id":7}`, `{"id":7}`, ""},
	} {
		if got, want := ForModel(tool.Result{Text: c.text, Structured: []byte(c.structured)}), cmp.Or(c.want, c.text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
