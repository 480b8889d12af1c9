package kage_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/internal/kage"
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
	req, translator := conversation(), new(kage.Translator)
	data, _ := json.Marshal(translator.Request(req))
	if !strings.Contains(string(data), old) {
		t.Fatalf("%s is not in %s", old, data)
	}
	var changed kage.Request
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
	translator := kage.Translator{Entries: []sessionlog.Entry{{ID: "A", Message: &req.Messages[0]}, {ID: "C", Parent: "B", Message: &conversation().Messages[2]}}}
	if got := translator.Messages(req.Messages); got[0].ID != "A" || got[1].ID != "1" || got[2].ID != "C" || got[2].Parent != "B" {
		t.Errorf("got %+v", got)
	}
}

func TestFind(t *testing.T) {
	entries := []kage.Entry{{ID: "01A"}, {ID: "01B"}}
	for prefix, want := range map[string]string{"": "01B", "01a": "01A", "01": "2 entries start", "9": "no entry"} {
		if id, err := kage.Find(entries, prefix); !strings.Contains(fmt.Sprint(id, err), want) {
			t.Errorf("%q: got %s, %v", prefix, id, err)
		}
	}
}

var arguments = kage.Arguments{
	{Name: "colour", Kind: "choice", Choices: []string{"red", "blue"}},
	{Name: "loud", Kind: "flag"},
	{Name: "note", Kind: "text", Optional: true},
}

func TestArguments(t *testing.T) {
	if got, err := kage.Usage(arguments); got != "red|blue [on|off] [NOTE]" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, bad := range []kage.Argument{{Name: "a", Kind: "number"}, {Name: "a", Kind: "choice"}, {Kind: "text"}} {
		if _, err := kage.Usage(kage.Arguments{bad}); err == nil {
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
		if got, err := kage.Parse(arguments, typed); !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q: got %v, %v", typed, got, err)
		}
	}
}

func TestLines(t *testing.T) {
	a, bold := core.Span{Text: "a"}, core.Span{Text: "b", Bold: true}
	for result, want := range map[string][][]core.Span{
		`null`:                           nil,
		`{}`:                             nil,
		`"a\na"`:                         {{a}, {a}},
		`{"text":"b","bold":true}`:       {{bold}},
		`["a",{"text":"b","bold":true}]`: {{a}, {bold}},
		`[["a",{"text":"b","bold":true}],{},"a"]`: {{a, bold}, {}, {a}},
	} {
		if got, err := kage.Lines([]byte(result)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", result, got, err)
		}
	}
	if _, err := kage.Lines([]byte(`true`)); err == nil {
		t.Error("true was taken for lines")
	}
}

func TestCompletions(t *testing.T) {
	got, err := kage.Completions([]byte(`[{"value":"a"},{"value":"b","label":"B","range":[0,2]},{"value":"c","range":{"from":3,"to":4}},{"value":"splits","range":[0,1]},{"value":"past","range":[0,99]}]`), "é :sm x", 6)
	want := []core.Completion{{Value: "a", Label: "a", From: 3, To: 6}, {Value: "b", Label: "B", To: 2}, {Value: "c", Label: "c", From: 3, To: 4}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestKeys(t *testing.T) {
	for chord, want := range map[string]kage.Key{
		"ctrl+alt+k": {Code: "char", Char: "k", Ctrl: true, Alt: true},
		"shift+a":    {Code: "char", Char: "A", Shift: true},
		"space":      {Code: "char", Char: " "},
		"shift+tab":  {Code: "backtab", Shift: true},
		"f5":         {Code: "f5"},
		"super+p":    {Code: "other"},
	} {
		if got := kage.KeyOf(chord); got != want {
			t.Errorf("%s: got %+v", chord, got)
		}
	}
}

func FuzzWhatAPluginReturns(f *testing.F) {
	f.Add(`[{"value":"a","range":[0,1],"text":"x"}]`, "red on é", 3)
	f.Add(`{"messages":[{"role":"tool_result","content":[{"type":"image","source":"image:-1"}]}]}`, "", 0)
	f.Fuzz(func(t *testing.T, result, text string, cursor int) {
		_, _ = kage.Lines([]byte(result))
		_, _ = kage.Parse(arguments, text)
		var changed kage.Request
		if json.Unmarshal([]byte(result), &changed) == nil {
			_ = new(kage.Translator).SetRequest(conversation(), changed)
		}
		completions, _ := kage.Completions([]byte(result), text, cursor)
		for _, c := range completions {
			if c.From < 0 || c.From > c.To || c.To > len(text) {
				t.Errorf("%+v is outside %q", c, text)
			}
		}
	})
}
