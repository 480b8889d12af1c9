package content

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzPlainFieldsAgreeWithYAML(f *testing.F) {
	for _, usual := range []string{
		"name: tidy\n\ndescription: Tidies a file — all of it, C# too\nuser-invocable: false",
		"description: \"Use it: now #1\"\nargument-hint: [file] <how>\nallowed-tools: Bash(git add:*), Read\nmodel: 'x'",
	} {
		if _, ok := plainFields(strings.Split(usual, "\n")); !ok {
			f.Errorf("%q is left to the parser", usual)
		}
		f.Add(usual)
	}
	for _, key := range []string{"tools", "description", "Argument_Hint", "null", "True", "y", "a b", " a", "#a"} {
		for value := range strings.SplitSeq(`Null|TRUE|true|no|on|1|.5|~|a #b|a # b|a: b|a:|a:b|[a]|{a}|"a|"|""|"a" b|"a\n"|'a''b'|" a "|>|*a|`+
			"a\tb|a\u2028b|a\u0085|a\u00a0|\ufeffa|a\xff|a\n b|a\n- b|a\ntools: b|a\nTools: b|a\n...|  a  |", "|") {
			f.Add(key + ": " + value)
		}
	}
	f.Fuzz(func(t *testing.T, matter string) {
		lines := strings.Split("\n"+matter, "\n")
		got, ok := plainFields(lines)
		if !ok {
			return
		}
		if want, err := yamlFields(lines); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %#v, but YAML has %#v, %v", matter, got, want, err)
		}
	})
}
