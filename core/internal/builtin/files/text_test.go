package files

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func wide(text string, bigEndian bool) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestUTF16IsReadSearchedAndEditedAsText(t *testing.T) {
	for _, bigEndian := range []bool{false, true} {
		b := newBench(t)
		filler := strings.Repeat("填充\r\n", 40_000)
		b.Put("a.ps1", wide("café 😀\r\n"+filler+"needle\r\n", bigEndian))
		b.OK("fs_read", args{"path": "a.ps1", "limit": 1}, "1\tcafé 😀\n[lines 1-1 of 40002")
		b.Gives("grep", args{"pattern": "^(café|needle$)"}, "a.ps1:1:café 😀\na.ps1:40002:needle\n")
		if res := b.OK("fs_edit", edit("a.ps1", "needle", "thé\npin")); !strings.Contains(res.Diff, "+thé") {
			t.Errorf("the diff is %q", res.Diff)
		}
		b.Holds("a.ps1", wide("café 😀\r\n"+filler+"thé\r\npin\r\n", bigEndian))
		b.OK("fs_write", args{"path": "a.ps1", "content": "ü\n"}, "stays UTF-16")
		b.Holds("a.ps1", wide("ü\r\n", bigEndian))

		b.Put("broken", wide("ab", bigEndian)+"\xd8\xd8")
		b.Fails("fs_edit", edit("broken", "a", "c"), "starts like UTF-16")
	}
}

func TestALegacyEncodingIsNeverDamaged(t *testing.T) {
	b := newBench(t)
	const menu = "caf\xe9 = 1\r\nth\xe9 = 1\r\n\x95\x5c\r\n"
	b.Put("f", menu)
	b.Fails("fs_edit", edit("f", "= 1\nth", "= 1 €\nth"), "not UTF-8", "line 1", "'€'", "iconv")
	b.Fails("fs_edit", edit("f", "1\nth\uFFFD = 1", "2\nth\uFFFD = 2"), "each side")
	b.Fails("fs_edit", edit("f", `\`, "/"), "may be one character")
	b.Fails("fs_write", args{"path": "f", "content": "café = 1\nthé = 1\n"}, "not UTF-8")
	b.Fails("fs_write", args{"path": "f", "content": "th\uFFFD = 1\ncaf\uFFFD = 1\n"}, "not UTF-8")
	b.Holds("f", menu)

	b.OK("fs_edit", edit("f", "caf\uFFFD = 1", "caf\uFFFD = 2"))
	b.OK("fs_write", args{"path": "f", "content": "caf\uFFFD = 2\nth\uFFFD = 3\nnew\n\uFFFD\\\n"})
	b.Holds("f", "caf\xe9 = 2\r\nth\xe9 = 3\r\nnew\r\n\x95\x5c\r\n")
	b.Gives("grep", args{"pattern": "^th.* = 3"}, "f:2:th\uFFFD = 3\n")
}

func TestAnEditKeepsTheBytesAroundIt(t *testing.T) {
	piece := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "\n", "\r\n", "é", "\xe9", "\uFFFD", " "}), 0, 6),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		start, end := piece.Draw(t, "start"), piece.Draw(t, "end")
		got, _, err := replace(start+"1"+end, editArgs{Old: viewOf(start) + "1" + viewOf(end), New: viewOf(start) + "22" + viewOf(end)})
		if want := start + "22" + end; got != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestASearchNamesWhatItLeavesOut(t *testing.T) {
	b := newBench(t)
	b.Put(".env.local", "TOKEN=private")
	b.Put("a", "TOKEN=public")
	b.Call.Withheld = func(path string) bool { return filepath.Base(path) == ".env.local" }
	const note = "[left out, as they may hold secrets or need approval to be read: .env.local]"
	b.Gives("grep", args{"pattern": "TOKEN"}, "a:1:TOKEN=public\n"+note)
	b.OK("grep", args{"pattern": "nowhere"}, "no matches", note)
	b.OK("grep", args{"pattern": "TOKEN", "path": ".env.local"}, "private")
}

func TestANotebookIsReadAndEditedAsCells(t *testing.T) {
	b := newBench(t)
	b.Fails("fs_write", args{"path": "a.ipynb", "content": "print(1)"}, "[cell new: code]")
	b.OK("fs_write", args{"path": "a.ipynb", "content": "[cell new: markdown]\n# A\n[cell new: code]\nprint(\"a\")\n"})
	const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
	b.OK("fs_edit", edit("a.ipynb", `"outputs": []`, `"outputs": [{"output_type": "display_data", "data": {"image/png": "`+pixel+`"}}]`))
	b.Fails("fs_edit", edit("a.ipynb", `"nbformat": 4,`, `"nbformat": 4`), "would break the notebook")
	b.Fails("fs_edit", edit("a.ipynb", `print("c")`, "x"), `print("a")`)
	if res := b.OK("fs_edit", edit("a.ipynb", `print("a")`, `print("b")`)); !strings.Contains(res.Diff, "\n+print(\"b\")\n") {
		t.Errorf("the diff is %q", res.Diff)
	}
	res := b.OK("fs_read", args{"path": "a.ipynb"}, "1\t[cell 1: markdown]\n2\t# A\n3\t[cell 2: code]\n4\tprint(\"b\")\n5\t[output of cell 2: a picture]")
	if len(res.Images) != 1 || len(b.OK("fs_read", args{"path": "a.ipynb", "limit": 4}).Images) != 0 {
		t.Errorf("got %d pictures, want one, and only on its page", len(res.Images))
	}
	b.Call.Caller = "plugin:p"
	b.OK("fs_read", args{"path": "a.ipynb"}, `"nbformat": 4`)
}

func TestASearchFindsWhatGitGrepFinds(t *testing.T) {
	b := newBench(t)
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = b.Call.Root, []string{"HOME=" + b.Call.Root, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		b.Must(err)
		return string(out)
	}
	for _, name := range []string{".hidden", "a.log", "lib/b.py", "lib/deep/c.py"} {
		b.Put(name, "hay\nneedle\n")
	}
	b.Put("tracked.bin", "\x00needle")
	git("init", "-q")
	git("add", ".")
	b.Put(".gitignore", "lib/\n*.log\n")
	for _, name := range []string{"lib/built.py", "new.log"} {
		b.Put(name, "needle\n")
	}
	b.Put("untracked.bin", "\x00needle")
	b.Gives("grep", args{"pattern": "needle"}, git("grep", "-nI", "needle")+"[binary files that match: tracked.bin]")
}
