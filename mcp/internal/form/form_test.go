package form

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core"
)

func TestFill(t *testing.T) {
	for _, c := range []struct{ field, answers, want, shown string }{
		{`{"type": "string"}`, "1", "decline map[]", "Answer"},
		{`{"type": "string"}`, "0", "cancel map[]", ""},
		{`{"type": "string"}`, "0,", "accept map[]", "f (optional)"},
		{`{"type": "string", "format": "email"}`, "0,nope,a@b.test", "accept map[f:a@b.test]", "needs an email address"},
		{`{"type": "string", "maxLength": 2}`, "0,abc,éé", "accept map[f:éé]", "at most 2 characters"},
		{`{"type": "integer", "minimum": 1, "default": 2000000}`, "0,1.5,0,9007199254740993", "accept map[f:9007199254740993]", "2000000"},
		{`{"type": "number"}`, "0,NaN, 2.5", "accept map[f:2.5]", "needs a number"},
		{`{"type": "boolean"}`, "0,1", "accept map[f:false]", "Leave out"},
		{`{"type": "string", "enum": ["r", "g"], "enumNames": ["Red", "Green"]}`, "0,1", "accept map[f:g]", "Green"},
		{`{"type": "string", "oneOf": [{"const": "r", "title": "Red"}]}`, "0,0", "accept map[f:r]", "Red"},
		{`{"type": "array", "maxItems": 1, "default": ["a"], "items": {"enum": ["a", "b"]}}`, "0,2,0,1,0", "accept map[f:[b]]", "[x] b"},
	} {
		answers, shown := strings.Split(c.answers, ","), ""
		result := Fill(&sdk.ElicitParams{RequestedSchema: json.RawMessage(`{"properties": {"f": ` + c.field + `}}`)}, func(d core.Dialog) (core.Answer, error) {
			shown += fmt.Sprint(d)
			if len(answers) == 0 {
				return core.Answer{}, core.ErrCancelled
			}
			text := answers[0]
			answers = answers[1:]
			index, _ := strconv.Atoi(text)
			return core.Answer{Index: index, Text: text}, nil
		})
		if got := fmt.Sprint(result.Action, " ", result.Content); got != c.want || !strings.Contains(shown, c.shown) {
			t.Errorf("%s with %s: got %s after %s", c.field, c.answers, got, shown)
		}
	}
}

func TestAddressIsShownBeforeItIsOpened(t *testing.T) {
	var shown string
	result := Fill(&sdk.ElicitParams{Mode: "url", URL: "https://pay.test/1"}, func(d core.Dialog) (core.Answer, error) {
		shown = d.Message
		return core.Answer{Index: 1}, nil
	})
	if result.Action != "decline" || !strings.Contains(shown, "https://pay.test/1") {
		t.Errorf("%s after %q", result.Action, shown)
	}
}
