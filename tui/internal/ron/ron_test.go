package ron

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

func show(v Value) string {
	var items []string
	for _, item := range v.Items {
		items = append(items, strings.TrimPrefix(item.Key+"="+show(item), "="))
	}
	return [...]string{v.Text, fmt.Sprintf("%q", v.Text), "[" + strings.Join(items, " ") + "]", "{" + strings.Join(items, " ") + "}"}[v.Kind]
}

var documents = map[string]string{
	`(a: 1, b: (c: "x",),)`:                       `{a=1 b={c="x"}}`,
	"#![enable(implicit_some)]\r\nT(a: -1.5)\r\n": `{a=-1.5}`,
	`(1, [true, None], Some("x"), ())`:            `[1 [true None] "x" {}]`,
	`{"k": r#"a "b""#, "c": 'c'}`:                 `{k="a \"b\"" c="c"}`,
	"// old\r[1, // one\r2]\r":                    `[1 2]`,
	"/* a /* b */ c */ [1 // one\n]":              `[1]`,
	`"\u{1F642}\ud83d\ude42\x41\n\'\\"`:           `"🙂🙂A\n'\\"`,
}

func TestParse(t *testing.T) {
	for text, want := range documents {
		if v, err := Parse(text); err != nil || show(v) != want {
			t.Errorf("Parse(%q) = %s, %v; want %s", text, show(v), err, want)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "1: expected a value, found the end of the file",
		"(\n a: 1\n b: 2)":           "3: expected `,` or the `)` that closes line 1, found `b:`",
		"(\r a: 1\r\n b: 2)":         "3: expected `,`",
		"(\n a: \"open\n)":           "2: this string is not closed",
		"(a: 1,\n b = 2)":            "2: expected `:`, found `=`",
		"(a: #fff)":                  "1: expected a value, found `#fff)`",
		"1\n\n/* open":               "3: this comment is never closed",
		"()\n)":                      "2: expected the end of the file",
		`"\q"`:                       "1: unknown escape `\\q`",
		strings.Repeat("[", 100_000): "1: values nest more than 64 deep",
	} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("Parse(%.20q) = %v, want %s", text, err, want)
		}
	}
}

func TestReadsWhatJSONWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "object")
		data, _ := json.MarshalIndent(want, "", " ")
		v, err := Parse(string(data))
		if err != nil || len(v.Items) != len(want) {
			t.Fatalf("%s gave %s, %v", data, show(v), err)
		}
		for _, item := range v.Items {
			if text, ok := want[item.Key]; !ok || text != item.Text {
				t.Fatalf("%s gave %s", data, show(v))
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for text := range documents {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Parse(text)
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.Line < 1 || fault.Line > strings.Count(text, "\n")+strings.Count(text, "\r")+1) {
			t.Fatalf("%v names no line of the text", err)
		}
	})
}
