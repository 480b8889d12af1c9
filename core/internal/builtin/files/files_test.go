package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/support/textfile"
)

func edit(path, from, to string) args {
	return args{"path": path, "old_string": from, "new_string": to}
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	b := newBench(t)
	for _, c := range [][4]string{
		{"a\r\nb\r\n", "a\nb", "a\nc", "a\r\nc\r\n"},
		{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		{"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nd", "a\r\nb\nd\r\n"},
		{"a\r\nb\nc\r\n", "b", "b\nb", "a\r\nb\nb\nc\r\n"},
		{"a\r\nb\r\n", "\nb", "", "a\r\n"},
		{"a\r\nb\n", "a\r\n", "a\n", "a\nb\n"},
		{textfile.BOM + "one\ncaf\xe9", "one", "$1 \\n", textfile.BOM + "$1 \\n\ncaf\xe9"},
	} {
		b.Put("f", c[0])
		b.OK("fs_edit", edit("f", c[1], c[2]))
		b.Holds("f", c[3])
	}
}

func TestAnEditIsTheSameWithEitherLineEnd(t *testing.T) {
	text := func(least int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.SampledFrom([]rune("ab\n")), least, 4, -1)
	}
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	rapid.Check(t, func(t *rapid.T) {
		from, to := text(1).Draw(t, "from"), text(0).Draw(t, "to")
		content := strings.Join(rapid.SliceOfN(text(0), 2, 5).Draw(t, "around"), from) + "\n"
		if from == to {
			return
		}
		got, _, err := replace(crlf(content), editArgs{Old: from, New: to, ReplaceAll: true})
		if want := crlf(strings.ReplaceAll(content, from, to)); got != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add("a\r\nb\n\r", "a\nb", "c\n")
	f.Fuzz(func(t *testing.T, content, from, to string) {
		if from == "" {
			return
		}
		bare := strings.NewReplacer("\r", "").Replace
		got, _, err := replace(content, editArgs{Old: from, New: to, ReplaceAll: true})
		if err == nil && utf8.ValidString(content) && viewOf(from) != viewOf(to) && bare(got) != bare(strings.ReplaceAll(viewOf(content), viewOf(from), viewOf(to))) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestARefusedEditSaysWhatToDo(t *testing.T) {
	b := newBench(t)
	const source = "func a() {\n\treturn total + 1\n}\n\nfunc b() {\n\treturn count * 2 // caf\xe9\n}\n==="
	b.Put("main.go", source)
	b.Fails("fs_edit", edit("main.go", "func", "fn"), "2 times", "lines 1, 5", "replace_all")
	b.Fails("fs_edit", edit("main.go", "==", "="), "2 times")
	b.Fails("fs_edit", edit("main.go", "func a() {\n    return total + 1", "x"), "white space", "1\tfunc a() {\n2\t\treturn total + 1\n")
	b.Fails("fs_edit", edit("main.go", "return totl + 2", "x"), "2\t\treturn total + 1\n")
	b.Fails("fs_edit", edit("main.go", "{\n\treturn total – 1", "x"), "line 2, column 15", `"\treturn total + 1"`, `"\treturn total \u2013 1"`)
	b.Fails("fs_edit", edit("main.go", "     5→func b() {\n     6→\treturn", "x"), "line numbers", "5\tfunc b() {\n6\t")
	b.Fails("fs_edit", edit("main.go", "7\t}\n8\t===", "x"), "line numbers", "7\t}\n8\t===")
	b.Fails("fs_edit", edit("main.go", "return total", "return total"), "the same")
	b.Fails("fs_edit", edit("main.go", "return total - 1", "return total + 1"), "already at line 2")
	b.Fails("fs_edit", edit("main.go", "zzzzzz", "x"), "read the file again")
	b.Fails("fs_edit", edit("main.go", "", "x"), "fs_write")
	b.Fails("fs_edit", edit("main.go", "a", "a"), "the same")
	b.Fails("fs_edit", edit("mian.go", "a", "b"), "did you mean main.go")
	b.Holds("main.go", source)
	b.OK("fs_edit", args{"path": "main.go", "old_string": "func", "new_string": "fn", "replace_all": true}, "lines 1, 5")
}

func TestNoEditIsLostToAnother(t *testing.T) {
	b := newBench(t)
	b.Put("f", "a0 a1 a2 a3 a4 a5")
	var edits sync.WaitGroup
	for i := range 6 {
		edits.Go(func() { b.OK("fs_edit", edit("f", fmt.Sprint("a", i), fmt.Sprint("b", i))) })
	}
	edits.Wait()
	b.Holds("f", "b0 b1 b2 b3 b4 b5")
}

func TestPreviewIsTheDiffAndChangesNothing(t *testing.T) {
	b := newBench(t)
	b.Put("f", "a\nb\n")
	const want = "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
	tool, call := b.Prepare("fs_edit", edit("f", "b", "c"))
	preview := tool.Preview(t.Context(), call)
	b.Holds("f", "a\nb\n")
	if res := b.OK("fs_edit", edit("f", "b", "c")); preview != want || res.Diff != want || tool.Preview(t.Context(), call) != "" {
		t.Errorf("preview %q, diff %q", preview, res.Diff)
	}
	if res := b.OK("fs_write", args{"path": "~/x/y", "content": "a\n"}, "Created x/y (1 line)"); !strings.HasPrefix(res.Diff, "--- /dev/null\n") {
		t.Errorf("diff %q", res.Diff)
	}
	for size, want := range map[int]string{maxDiff: "too long to show", maxDiffed: "too large to compare"} {
		content := strings.Repeat("a\n", size/2+1)
		if res := b.OK("fs_write", args{"path": want, "content": content}); !strings.Contains(res.Diff, "]") || len(res.Diff) > maxDiff+100 {
			t.Errorf("%s: a diff of %d bytes", want, len(res.Diff))
		}
		b.Holds(want, content)
	}
	b.Fails("fs_write", args{"path": "x", "content": ""}, "folder")
	b.Fails("fs_write", args{"path": "z/", "content": ""}, "folder")
	b.Fails("fs_write", args{"path": "f/g", "content": ""}, "f/g")
}

func TestWriteRefusesAFileThatChangedSinceItWasRead(t *testing.T) {
	b := newBench(t)
	read, write := args{"path": "f", "limit": 1}, args{"path": "f", "content": "mine"}
	b.Put("f", "a\nb\n")
	b.OK("fs_read", read)
	b.Put("f", "a\nB\n")
	b.Fails("fs_write", write, "read it again")

	// Neither an edit nor another caller's read shows this one the change.
	b.OK("fs_edit", edit("f", "a", "A"))
	model := b.Call
	b.Call.Caller = "plugin:p"
	b.OK("fs_read", read)
	b.Call = model
	b.Fails("fs_write", write, "read it again")
	b.Holds("f", "A\nB\n")

	b.OK("fs_read", read)
	b.OK("fs_edit", edit("f", "A", "a"))
	b.OK("fs_write", write)
	b.OK("fs_write", write)

	b.Put("f", "theirs")
	b.Call.Session = "two"
	b.OK("fs_write", args{"path": "f", "content": "never read"})
	b.Call = model
	b.Fails("fs_write", write)
}

func TestRead(t *testing.T) {
	b := newBench(t)
	b.Put("f", textfile.BOM+"a\r\ncaf\xe9\r\nc")
	b.Put("empty", "")
	b.Put("binary", "a\x00")
	b.Put("long", strings.Repeat("é", 100_000)+"\nnext\n")
	b.OK("fs_read", args{"path": "f"}, "1\ta\n2\tcaf\uFFFD\n3\tc\n[not UTF-8")
	b.Gives("fs_read", args{"path": "f", "limit": 1}, "1\ta\n[lines 1-1 of 3; read on with offset=2]")
	b.Gives("fs_read", args{"path": "empty"}, "[empty file]")
	b.OK("fs_read", args{"path": "long"}, "é[line cut", "\n2\tnext\n")
	b.Fails("fs_read", args{"path": "f", "offset": 4}, "3 lines")
	b.Fails("fs_read", args{"path": "f", "offset": -1}, "negative")
	b.Fails("fs_read", args{"path": "binary"}, "binary")
	b.Fails("fs_read", args{"path": "."}, "fs_list")
	b.Fails("fs_read", args{"path": "Empty.txt"}, "did you mean empty?")
}

func TestPagesAddUpToTheFile(t *testing.T) {
	b := newBench(t)
	var whole, read strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&whole, strings.Repeat("x", i%90))
	}
	b.Put("f", whole.String())
	for offset := 1; offset > 0; {
		var page readResult
		b.Must(json.Unmarshal(b.OK("fs_read", args{"path": "f", "offset": offset}).Structured, &page))
		read.WriteString(page.Content)
		offset = page.NextOffset
	}
	if read.String() != whole.String() {
		t.Error("the pages differ from the file")
	}
}

func TestAnImageIsKnownByItsBytes(t *testing.T) {
	b := newBench(t)
	var photo, wide bytes.Buffer
	b.Must(jpeg.Encode(&photo, image.NewGray(image.Rect(0, 0, 3, 2)), nil))
	b.Must(png.Encode(&wide, image.NewGray(image.Rect(0, 0, 8001, 1))))
	for name, content := range map[string]string{
		"photo.png": photo.String(), "page.png": "<html>Not found</html>", "wide.png": wide.String(),
		"cut.png": wide.String()[:20], "huge.jpg": photo.String() + strings.Repeat("x", 4<<20),
	} {
		b.Put(name, content)
	}
	if res := b.OK("fs_read", args{"path": "photo.png"}, "3x2"); len(res.Images) != 1 || res.Images[0].MediaType != "image/jpeg" || !bytes.Equal(res.Images[0].Data, photo.Bytes()) {
		t.Errorf("got %+v", res.Images)
	}
	if res := b.OK("fs_read", args{"path": "page.png"}, "Not found"); res.Images != nil {
		t.Error("HTML passed for an image")
	}
	b.OK("fs_read", args{"path": "wide.png"}, "8001x1, shown at 2000x1")
	b.Fails("fs_read", args{"path": "cut.png"}, "damaged")
	if res := b.OK("fs_read", args{"path": "huge.jpg"}, "3x2"); len(res.Images[0].Data) > 1<<20 {
		t.Error("an image of too many bytes was not written anew")
	}
}

func TestAModelsWriteKeepsWhatItCouldNotSee(t *testing.T) {
	b := newBench(t)
	for _, c := range [][3]string{
		{textfile.BOM + "a\r\nb\r\n", "c\nd\n", textfile.BOM + "c\r\nd\r\n"},
		{"a\r\nb\n", "c\n", "c\n"},
		{textfile.BOM + "a\r\n", textfile.BOM + "c\r\nd\n", textfile.BOM + "c\r\nd\n"},
		{"a", "c\n", "c\n"},
	} {
		b.Put("f", c[0])
		b.OK("fs_read", args{"path": "f", "offset": json.RawMessage("1.0")})
		b.OK("fs_write", args{"path": "f", "content": c[1]})
		b.Holds("f", c[2])
	}
	b.Call.Caller = "plugin:p"
	b.Put("f", "a\r\n")
	b.OK("fs_write", args{"path": "f", "content": "a\n"})
	b.Holds("f", "a\n")
}
