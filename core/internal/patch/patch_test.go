package patch

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func wrap(body string) string { return begin + "\n" + body + "\n" + end + "\n" }

func apply(text, hunks string) (string, error) {
	files, err := Parse(wrap("*** Update File: a\n" + hunks))
	if err != nil {
		return "", err
	}
	lines := strings.Split(text, "|")
	edits, err := Locate(lines, files[0].Hunks)
	for _, edit := range slices.Backward(edits) {
		lines = slices.Replace(lines, edit.Start, edit.End, edit.Lines...)
	}
	return strings.Join(lines, "|"), err
}

func TestParse(t *testing.T) {
	plain := wrap("*** Add File: a b\n+x\n\n+y\n\n*** Delete File: c\n*** Update File: d\n*** Move to: e\n@@ class A\n@@ def f\n k\n\n-l\n+m\n*** End of File")
	want := []File{
		{Action: Add, Path: "a b", Content: "x\n\ny\n"},
		{Action: Delete, Path: "c"},
		{Action: Update, Path: "d", MoveTo: "e", Hunks: []Hunk{
			{Anchors: []string{"class A", "def f"}, Lines: []Line{{' ', "k"}, {' ', ""}, {'-', "l"}, {'+', "m"}}, AtEnd: true},
		}},
	}
	for _, text := range []string{plain, strings.ReplaceAll(plain, "\n", "\r\n"), "apply_patch <<'EOF'\n" + plain + "EOF", "```\n" + plain + "```"} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestAMalformedPatchSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "must start with",
		begin + "\n*** Add File: a\n+x":   "cut off",
		wrap(""):                          "names no file",
		wrap("--- a\n+++ b"):              "line 2 of the patch",
		wrap("*** Add File: a\nx"):        "must start with +",
		wrap("*** Update File: a\n@@\nx"): "a space, - or +",
		wrap("*** Update File: a\n@@"):    "no lines for a",
		wrap("*** Delete File: a\n-gone"): "must be",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	const twins = "def a():|  x|  y|def b():|  x|  y"
	for _, c := range [][3]string{
		{"a|b|c", "-a\n+1\n b\n+2\n-c", "1|b|2"},
		{"a|b", "@@\n+c", "a|b|c"},
		{"a|b", "@@ a\n+c", "a|c|b"},
		{"a|b", "@@ -9,1 +9,1 @@\n-b\n+c", "a|c"},
		{twins, "@@ def b\n-  x\n+  z", "def a():|  x|  y|def b():|  z|  y"},
		{twins, "@@ def b():\n-  x\n@@ def b():\n-  y", "def a():|  x|  y|def b():"},
		{twins, "@@\n-  x\n@@\n-  x", "def a():|  y|def b():|  y"},
		{twins, "-  y\n*** End of File", "def a():|  x|  y|def b():|  x"},
	} {
		if got, err := apply(c[0], c[1]); err != nil || got != c[2] {
			t.Errorf("%q gives %q, %v; want %q", c[1], got, err, c[2])
		}
	}
	for hunks, want := range map[string]string{
		"-  x":                     "at line 2 and at line 5",
		"- x":                      "hunk 1 was not found",
		"@@ def c\n-  x":           `no line starts with "def c"`,
		"-def b():\n@@\n-def a():": "hunk 2 fits at line 1",
	} {
		if _, err := apply(twins, hunks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", hunks, err, want)
		}
	}
}

func TestAHunkOutOfOrderDoesNotLandInAnotherFunction(t *testing.T) {
	const triplets = "def a():|  x|def b():|  x|def c():|  x"
	for _, hunks := range []string{
		"@@ def b():\n-  x\n+  B\n@@ def a():\n+  added",
		"@@ def b():\n-  x\n+  B\n@@ def a():\n-  x\n+  A",
		"@@\n def b():\n+  B\n@@ def a():\n-  x\n+  A",
	} {
		if got, err := apply(triplets, hunks); err == nil || !strings.Contains(err.Error(), "hunk 2 fits at line 2") {
			t.Errorf("%q gives %q, %v", hunks, got, err)
		}
	}
	got, err := apply("class A:|  x|  y|  x", "@@\n-  x\n   y\n@@ class A:\n-  x\n+  z")
	if err != nil || got != "class A:|  y|  z" {
		t.Errorf("a hunk in order gives %q, %v", got, err)
	}
}

func FuzzPatch(f *testing.F) {
	f.Add("a|b|a", "@@ a\n-b\n+c\n@@\n a\n+d\n*** End of File")
	f.Fuzz(func(t *testing.T, text, hunks string) {
		files, err := Parse(wrap("*** Update File: a\n" + hunks))
		if err != nil {
			return
		}
		lines, at := strings.Split(text, "|"), 0
		edits, _ := Locate(lines, files[0].Hunks)
		for _, edit := range edits {
			if edit.Start < at || edit.End < edit.Start || edit.End > len(lines) {
				t.Fatalf("the edits %v overlap or leave the file", edits)
			}
			at = edit.End
		}
	})
}
