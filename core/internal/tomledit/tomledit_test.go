package tomledit

import (
	"strings"
	"testing"
)

func TestSet(t *testing.T) {
	for _, c := range []struct{ name, before, key, want string }{
		{"an empty file", "", "a", "a = \"new\"\n"},
		{"a comment beside", "# top\n  a =  'x#y'  # why\nb = 1", "a", "# top\n  a = \"new\"  # why\nb = 1\n"},
		{"another letter case, and CRLF", "[T]\r\nA = 1\r\n", "t.a", "[T]\r\nA = \"new\"\r\n"},
		{"a key of the top before a table", "# about t\n[t]\na = 1\n", "a", "a = \"new\"\n# about t\n[t]\na = 1\n"},
		{"the end of its table", "[t]\nb = 1\n\n# about u\n[u]\n", "t.a", "[t]\nb = 1\na = \"new\"\n\n# about u\n[u]\n"},
		{"a new table", "b = 1\n", `t."x.y".a`, "b = 1\n\n[t.\"x.y\"]\na = \"new\"\n"},
		{"a table of dotted keys", "t.b = 1\n[u]\n", "t.a", "t.b = 1\nt.a = \"new\"\n[u]\n"},
		{"an inline table", "t = { b = 1 } # why\n", "t.a", "t = { a = \"new\", b = 1 } # why\n"},
		{"comments in a list", "a = [ # one\n  \"#\", # two\n]\n", "a", "# one\n# two\na = \"new\"\n"},
		{"a look-alike in a string", "s = '''\n[t]\na = 1\n'''\n", "t.a", "s = '''\n[t]\na = 1\n'''\n\n[t]\na = \"new\"\n"},
		{"an array of tables", "[[h]]\na = 1\n", "a", "a = \"new\"\n[[h]]\na = 1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			path, err := ParseKey(c.key)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Set(c.before, path, "new"); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestWhatCannotBeSetSafelyIsRefused(t *testing.T) {
	for document, key := range map[string]string{"[[h]]\na = 1\n": "h.a", "[t]\na = 1\n": "t", "a = ": "a"} {
		if got, err := Set(document, strings.Split(key, "."), 2); err == nil {
			t.Errorf("%s in %q gave %q, want an error", key, document, got)
		}
	}
}

func FuzzSetKeepsCommentLines(f *testing.F) {
	f.Add("# c\n[t]\na = [\n# d\n1]\n", "x\ny\"")
	f.Fuzz(func(t *testing.T, document, value string) {
		got, err := Set("# first\n"+document+"\n# last\n", []string{"t", "a"}, value)
		if err != nil {
			return
		}
		root, _, _ := parse(got)
		if !strings.Contains(got, "# first\n") || !strings.Contains(got, "# last\n") || inline(Get(root, []string{"t", "a"})) != inline(value) {
			t.Fatalf("got %q", got)
		}
	})
}
