package translate_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/kage/translate"
	"kcode.invalid/kcode.git/core/sessionlog"
)

func conversation() *model.Request {
	picture := []model.Image{{MediaType: "image/png", Data: []byte("pixels")}}
	return &model.Request{Model: "a/b", System: "be brief", MaxTokens: 9, Effort: "low", Session: "s",
		Tools: []model.ToolSpec{{Name: "look", Schema: []byte(`{"required":[]}`)}},
		Messages: []model.Message{
			{Role: model.User, Blocks: []model.Block{{Type: model.TextBlock, Text: "hi"}, {Type: model.ImageBlock, Images: picture}}},
			{Role: model.Assistant, Model: "a/b", Blocks: []model.Block{
				{Type: model.ThinkingBlock, Replay: []byte(`{"signature": "x"}`)},
				{Type: model.CallBlock, ID: "c1", Name: "look", Args: []byte(`{"id":12345678901234567890}`)},
			}},
			{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: "c1", IsError: true, Images: picture}}},
		}}
}

// edited sends a request through JSON, with one piece of its text replaced.
func edited(t testing.TB, old, replacement string) (*model.Request, error) {
	req, translator := conversation(), new(translate.Translator)
	data, _ := json.Marshal(translator.Request(req))
	if !strings.Contains(string(data), old) {
		t.Fatalf("%s is not in %s", old, data)
	}
	var changed translate.Request
	if err := json.Unmarshal([]byte(strings.Replace(string(data), old, replacement, 1)), &changed); err != nil {
		return req, err
	}
	return req, translator.SetRequest(req, changed)
}

func TestAnUntouchedRequestComesBackWhole(t *testing.T) {
	if got, err := edited(t, "", ""); err != nil || !reflect.DeepEqual(got, conversation()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAMalformedRequestIsRefusedAndChangesNothing(t *testing.T) {
	for _, c := range [][3]string{
		{`"role":"user"`, `"role":"human"`, `message 1 has the role "human"`},
		{`"type":"text"`, `"type":"prose"`, `unknown type "prose"`},
		{`"source":"image:0"`, `"source":"/etc/passwd"`, "not add them"},
		{`"level":"low"`, `"level":"huge"`, "use one of none"},
	} {
		got, err := edited(t, c[0], c[1])
		if err == nil || !strings.Contains(err.Error(), c[2]) || !reflect.DeepEqual(got, conversation()) {
			t.Errorf("%s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestMessagesHaveTheirEntriesIDs(t *testing.T) {
	req := conversation()
	translator := translate.Translator{Entries: []sessionlog.Entry{{ID: "A", Message: &req.Messages[0]}, {ID: "C", Parent: "B", Message: &conversation().Messages[2]}}}
	if got := translator.Messages(req.Messages); got[0].ID != "A" || got[1].ID != "1" || got[2].ID != "C" || got[2].Parent != "B" {
		t.Errorf("got %+v", got)
	}
}

func TestFind(t *testing.T) {
	entries := []translate.Entry{{ID: "01A"}, {ID: "01B"}}
	for prefix, want := range map[string]string{"": "01B", "01a": "01A", "01": "2 entries start", "9": "no entry"} {
		if id, err := translate.Find(entries, prefix); !strings.Contains(fmt.Sprint(id, err), want) {
			t.Errorf("%q: got %s, %v", prefix, id, err)
		}
	}
}

var arguments = translate.Arguments{
	{Name: "colour", Kind: "choice", Choices: []string{"red", "blue"}},
	{Name: "loud", Kind: "flag"},
	{Name: "note", Kind: "text", Optional: true},
}

func TestArguments(t *testing.T) {
	if got, err := translate.Usage(arguments); got != "red|blue [on|off] [NOTE]" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []translate.Argument{{Name: "a", Kind: "number"}, {Name: "a", Kind: "choice"}, {Kind: "text"}} {
		if _, err := translate.Usage(translate.Arguments{bad}); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
	for typed, want := range map[string]string{
		"red":                 "map[colour:red]",
		" blue\tNO  two  up ": "map[colour:blue loud:false note:two  up]",
		"":                    "colour is missing",
		"green":               "must be one of red, blue",
		"red maybe":           "must be on or off",
	} {
		if got, err := translate.Parse(arguments, typed); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q: got %v, %v", typed, got, err)
		}
	}
}

func TestKeys(t *testing.T) {
	for chord, want := range map[string]translate.Key{
		"ctrl+alt+k": {Code: "char", Char: "k", Ctrl: true, Alt: true},
		"shift+a":    {Code: "char", Char: "A", Shift: true},
		"space":      {Code: "char", Char: " "},
		"shift+tab":  {Code: "backtab", Shift: true},
		"f5":         {Code: "f5"},
		"super+p":    {Code: "other"},
	} {
		if got := translate.KeyOf(chord); got != want {
			t.Errorf("%s: got %+v", chord, got)
		}
	}
}

func FuzzWhatAPluginReturns(f *testing.F) {
	f.Add(`[{"value":"a","range":[0,1],"text":"x"}]`, "red on é")
	f.Add(`{"messages":[{"role":"tool_result","content":[{"type":"image","source":"image:-1"}]}]}`, "")
	f.Fuzz(func(t *testing.T, result, text string) {
		_, _ = translate.Parse(arguments, text)
		var changed translate.Request
		if json.Unmarshal([]byte(result), &changed) == nil {
			_ = new(translate.Translator).SetRequest(conversation(), changed)
		}
	})
}
