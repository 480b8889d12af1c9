package hostapi

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

func TestWhatAHandlerReturns(t *testing.T) {
	for value, want := range map[string]tool.Result{
		``:                       {},
		`"plain"`:                {Text: "plain"},
		`12`:                     {Text: "12"},
		`{"error":"no"}`:         {Text: "no", IsError: true},
		`{"text":"yes"}`:         {Text: "yes"},
		`{"text":"a","count":1}`: {Text: "a", Structured: []byte(`{"text":"a","count":1}`)},
		`{"error":false,"a":[]}`: {Text: `{"error":false,"a":[]}`, Structured: []byte(`{"error":false,"a":[]}`)},
		`[9007199254740993]`:     {Text: `[9007199254740993]`, Structured: []byte(`[9007199254740993]`)},
		`{"text":"a","is_error":true,"structured":{"b":1}}`: {Text: "a", IsError: true, Structured: []byte(`{"b":1}`)},
	} {
		if got := ReadResult([]byte(value)); got.Text != want.Text || got.IsError != want.IsError || string(got.Structured) != string(want.Structured) {
			t.Errorf("%s gave %+v", value, got)
		}
	}
}

func TestEmptyTablesInASchemaTakeTheRightKind(t *testing.T) {
	got, err := checkSchema([]byte(`{"type":"object","required":{},"properties":{"any":[],"list":{"items":[],"default":[]},"o":{"properties":[],"anyOf":[[]]}}}`))
	want := `{"properties":{"any":{},"list":{"default":[],"items":{}},"o":{"anyOf":[{}],"properties":{}}},"required":[],"type":"object"}`
	if string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestListingPrunesNothingThatAGlobMatches(t *testing.T) {
	segment := rapid.SampledFrom([]string{"a", "b", "ab"})
	pattern := rapid.SampledFrom([]string{"a", "b", "ab", "*", "**", "a*", "?", "{a,b/a}", "[ab]"})
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(segment, 1, 4).Draw(t, "path")
		v := view{globs: []string{strings.Join(rapid.SliceOfN(pattern, 1, 4).Draw(t, "glob"), "/")}}
		file := strings.Join(names, "/")
		prefix := file[:rapid.IntRange(0, len(file)).Draw(t, "prefix")]
		for depth := 1; depth < len(names) && v.matches(file); depth++ {
			if dir := strings.Join(names[:depth], "/"); !v.enters(dir, prefix) {
				t.Fatalf("%s is skipped", dir)
			}
		}
	})
}

func TestRewrittenMessagesKeepWhatThePluginCannotSee(t *testing.T) {
	call := model.Block{Type: model.CallBlock, ID: "1", Name: "t", Args: []byte(`{"n":9007199254740993}`)}
	thinking := model.Block{Type: model.ThinkingBlock, Replay: []byte(`"signed"`)}
	old := []model.Message{
		model.Text(model.User, "hi"),
		{Role: model.Assistant, Blocks: []model.Block{thinking, {Type: model.TextBlock, Text: "a"}, call}},
		{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: "1", Text: "secret"}}},
	}
	got, err := rewriteMessages(old, []Message{{Index: 1, Text: "hi"}, {Index: 2, Text: "b"}, {Index: 3, Text: "***"}, {Role: model.User, Text: "more"}})
	if err != nil {
		t.Fatal(err)
	}
	if want := []model.Block{thinking, {Type: model.TextBlock, Text: "b"}, call}; fmt.Sprint(got[1].Blocks) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got[1].Blocks, want)
	}
	if texts := got[2].Text() + got[3].Text() + old[1].Text() + old[2].Text(); texts != "***moreasecret" {
		t.Errorf("the new and the old texts are %q", texts)
	}
	for _, broken := range [][]Message{{}, {{Index: 1}}, {{Index: 9}}, {{Index: 2}}, {{Index: 3}}, {{Role: model.ToolResult, Text: "x"}}} {
		if _, err := rewriteMessages(old, broken); err == nil {
			t.Errorf("%v was accepted", broken)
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
		if got, err := readLines([]byte(result)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", result, got, err)
		}
	}
	if _, err := readLines([]byte(`true`)); err == nil {
		t.Error("true was taken for lines")
	}
}

func TestCompletions(t *testing.T) {
	got, err := Draft{"é :sm x", 6}.readCompletions([]byte(`[{"value":"a"},{"value":"b","label":"B","range":[0,2]},{"value":"c","range":{"from":3,"to":4}},{"value":"splits","range":[0,1]},{"value":"past","range":[0,99]}]`))
	want := []core.Completion{{Value: "a", Label: "a", From: 3, To: 6}, {Value: "b", Label: "B", To: 2}, {Value: "c", Label: "c", From: 3, To: 4}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzWhatARendererReturns(f *testing.F) {
	f.Add(`[["a",{"text":"b\nc","fg":"red"}],{"value":"v","range":[0,1]}]`, "é b", 2)
	f.Fuzz(func(t *testing.T, result, text string, cursor int) {
		_, _ = readLines([]byte(result))
		items, _ := Draft{Text: text, Cursor: cursor}.readCompletions([]byte(result))
		for _, item := range items {
			if item.From < 0 || item.From > item.To || item.To > len(text) {
				t.Errorf("%+v is outside %q", item, text)
			}
		}
	})
}
