package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/builtin/builtintest"
	"kcode.invalid/kcode.git/core/permission"
	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
)

func newTree(t *testing.T) *bench {
	b := newBench(t)
	for name, content := range map[string]string{
		".gitignore": "build/\n", ".git/config": "needle", "build/out.go": "needle", "a.bin": "needle\x00",
		"main.go": textfile.BOM + "needle\r\n", "src/a.go": "one\nNeedle two\nthree\n", "src/deep/b.ts": "x needle",
	} {
		b.Put(name, content)
	}
	return b
}

func TestListAndGlob(t *testing.T) {
	b := newTree(t)
	b.Gives("fs_list", args{}, ".gitignore\na.bin\nmain.go\nsrc/\n")
	b.Gives("fs_list", args{"path": "build"}, "build/out.go\n")
	b.Fails("fs_list", args{"path": "main.go"}, "fs_read")
	b.Fails("fs_list", args{"path": "srcs"}, "did you mean src?")
	for pattern, want := range map[string]string{
		"**/*.go": "main.go\nsrc/a.go\n", "*.go": "main.go\nsrc/a.go\n", "./*.go": "main.go\n", "src/*": "src/a.go\n",
		"src/**/*.{go,ts}": "src/a.go\nsrc/deep/b.ts\n", "src/deep/": "src/deep/b.ts\n", b.Path("src/*.go"): "src/a.go\n",
		"build/*.go": "build/out.go\n",
	} {
		b.Gives("glob", args{"pattern": pattern}, want)
	}
	b.OK("glob", args{"pattern": "*.rs"}, "no files match")
	b.Fails("glob", args{"pattern": "../*"}, "path")
	b.Fails("glob", args{"pattern": "src/../../*"}, "path")
	b.Fails("glob", args{"pattern": "[a"}, "unclosed")
	b.Call.Dir = b.Path("src")
	b.Gives("glob", args{"pattern": "*.ts"}, "deep/b.ts\n")
}

func TestGlobsAsModelsWriteThem(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"a.go", "b.md", "app/[id]/page.tsx", "app/[[...rest]]/x.ts", "app/i/y.ts"} {
		b.Put(name, "hit")
	}
	for pattern, want := range map[string]string{
		"app/[id]/*": "app/[id]/page.tsx\n", "**/[[...rest]]/*": "app/[[...rest]]/x.ts\n", `app/\[id\]/*`: "app/[id]/page.tsx\n", "app/[a-z]/*": "app/i/y.ts\n",
		"*.go, *.md": "a.go\nb.md\n", "!app/**": "a.go\nb.md\n", "!*.ts,*.tsx,*.md": "a.go\n", "!app/": "a.go\nb.md\n",
	} {
		b.Gives("glob", args{"pattern": pattern}, want)
		b.Gives("grep", args{"pattern": "hit", "glob": pattern, "files_only": true}, want)
	}
}

func TestGrep(t *testing.T) {
	b := newTree(t)
	b.Gives("grep", args{"pattern": "need.e"}, "main.go:1:needle\nsrc/deep/b.ts:1:x needle\n")
	b.Gives("grep", args{"pattern": "^needle$"}, "main.go:1:needle\n")
	b.Gives("grep", args{"pattern": "needle", "ignore_case": true, "glob": "*.go", "files_only": true}, "main.go\nsrc/a.go\n")
	b.Gives("grep", args{"pattern": "two|x", "path": "src", "context": 1}, "src/a.go-1-one\nsrc/a.go:2:Needle two\nsrc/a.go-3-three\n--\nsrc/deep/b.ts:1:x needle\n")
	b.Gives("grep", args{"pattern": "needle", "path": "build/out.go"}, "build/out.go:1:needle\n")
	b.OK("grep", args{"pattern": "absent"}, "no matches")
	b.Fails("grep", args{"pattern": "f(x"}, `f\(x`)
	b.Fails("grep", args{"pattern": `a\nb`}, "span lines")
	b.OK("grep", args{"pattern": "needle", "path": "a.bin"}, "binary files that match: a.bin")

	b.Put("min.js", strings.Repeat("é", 400_000)+"target"+strings.Repeat("b", 300_000)+"\ntarget\n")
	if res := b.OK("grep", args{"pattern": "target"}, "min.js:1:…é", "étargetb", "min.js:2:target"); len(res.Text) > 1000 {
		t.Errorf("a long line took %d bytes", len(res.Text))
	}

	grep, call := b.Prepare("grep", args{"pattern": "a"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := grep.Run(ctx, call); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestALineLongerThanTheLargestPiece(t *testing.T) {
	b := newBench(t)
	b.Put("f", "a\n"+strings.Repeat("x", largestPiece+3*firstPiece)+"\ntarget\n")
	b.Gives("grep", args{"pattern": "target"}, "f:3:target\n")
}

func TestLinesAndContextAreRightAcrossPieces(t *testing.T) {
	b := newBench(t)
	const width, lines = 100, 2*firstPiece/100 + 20
	nearAnEdge := rapid.Custom(func(t *rapid.T) int {
		return rapid.IntRange(0, 2).Draw(t, "piece")*firstPiece/width + rapid.IntRange(-6, 6).Draw(t, "offset")
	})
	rapid.Check(t, func(t *rapid.T) {
		around, marks, shown := rapid.IntRange(0, 4).Draw(t, "context"), map[int]bool{}, map[int]bool{}
		for _, n := range rapid.SliceOfN(nearAnEdge, 0, 6).Draw(t, "marks") {
			n = max(n, 1)
			marks[n] = true
			for i := n - around; i <= n+around; i++ {
				shown[i] = true
			}
		}
		var file, want strings.Builder
		for n := 1; n <= lines; n++ {
			mark := map[bool]string{true: ":", false: "-"}[marks[n]]
			line := fmt.Sprintf("%s%0*d\n", mark, width-2, n)
			file.WriteString(line)
			if shown[n] {
				fmt.Fprintf(&want, "f%s%d%s%s", mark, n, mark, line)
			}
		}
		b.Put("f", file.String())
		if got := b.Use("grep", args{"pattern": ":", "context": around}).Text; len(marks) > 0 && strings.ReplaceAll(got, "--\n", "") != want.String() {
			t.Fatalf("got\n%s\nwant\n%s", got, &want)
		}
	})
}

func TestLongResultsAreCutInOrder(t *testing.T) {
	b := newBench(t)
	for i := range maxPaths + 5 {
		b.Put(fmt.Sprintf("%04d", i), "a\n")
	}
	b.OK("grep", args{"pattern": "a"}, "0000:1:a\n", "0499:1:a\n[stopped after 500")
	b.OK("glob", args{"pattern": "*"}, "0999\n[the first 1000 of 1005")
	b.Put("0000", strings.Repeat(strings.Repeat("a", 300)+"\n", 400))
	b.OK("grep", args{"pattern": "a", "path": "0000"}, "stopped after")
}

func TestNoToolShowsAFileThatMayNotBeRead(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{".env", "src/.env", "vault/key"} {
		b.Put(name, "TOKEN=private")
	}
	b.Put("public", "TOKEN=public")
	b.Must(os.Symlink(".env", b.Path("alias")))
	deny, err := access.ParseRules([]string{"fs_read(.env)", "fs_read(vault/**)"})
	b.Must(err)
	b.Call.Hidden = access.Engine{Deny: deny}.For(b.Call).Hidden

	b.Gives("grep", args{"pattern": "TOKEN"}, "public:1:TOKEN=public\n")
	b.Gives("glob", args{"pattern": "**"}, "alias\npublic\n")
	b.OK("grep", args{"pattern": "TOKEN", "glob": "vault/*"}, "no matches")
	b.Fails("grep", args{"pattern": "TOKEN", "path": "alias"}, "deny rule")
	b.Fails("fs_read", args{"path": "alias"}, "deny rule")
	b.Fails("fs_edit", edit(".env", "TOKEN=privat_", "x"), "deny rule")
	if res := b.Fails("fs_read", args{"path": ".env1"}); strings.Contains(res.Text, "did you mean") {
		t.Errorf("a hint names a hidden file: %s", res.Text)
	}
}

func TestAGlobDoesNotFollowALinkedFolder(t *testing.T) {
	b, outside := newBench(t), newBench(t)
	outside.Put("sub/a", "needle")
	b.Must(os.Symlink(outside.Call.Root, b.Path("link")))
	b.OK("grep", args{"pattern": "needle", "glob": "link/sub/*"}, "no matches")
	b.OK("glob", args{"pattern": "link/*/*"}, "no files match")
}

// BenchmarkGrep searches Go's source tree, beside ripgrep. Each pattern has few enough matches that
// grep does not stop early, and the two must agree on how many.
func BenchmarkGrep(b *testing.B) {
	builtintest.Need(b, "rg")
	w := newBench(b)
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	w.Must(err)
	w.Call.Root, err = filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(goroot)), "src"))
	w.Must(err)
	w.Call.Dir = w.Call.Root
	judge := access.Engine{KeyFiles: []string{filepath.Join(b.TempDir(), "keys")}}.For(w.Call)
	w.Call.Hidden = judge.Hidden
	w.Call.Withheld = func(path string) bool { return judge.Withheld(permission.Default, path) }
	for _, c := range [][2]string{
		{"word", `ErrShortWrite`}, {"nocase", `(?i)deadlineexceeded`}, {"either", `FIXME|HACK|WORKAROUND`},
		{"regexp", `func \(\w+ \*\w+\) Flush\(`}, {"noliteral", `[g-z]{22}[0-9]`},
	} {
		grep, call := w.Prepare("grep", args{"pattern": c[1]})
		_, err := grep.Run(b.Context(), call) // so that neither pays for a cold page cache
		w.Must(err)
		var ours report
		b.Run(c[0]+"/kcode", func(b *testing.B) {
			for b.Loop() {
				res, err := grep.Run(b.Context(), call)
				w.Must(errors.Join(err, json.Unmarshal(res.Structured, &ours)))
			}
		})
		b.Run(c[0]+"/ripgrep", func(b *testing.B) {
			for b.Loop() {
				out, _ := exec.Command("rg", "--no-config", "--hidden", "-n", c[1], w.Call.Root).Output()
				if theirs := strings.Count(string(out), "\n"); ours.Matches != nil && theirs != len(ours.Matches) {
					b.Fatalf("ripgrep found %d lines, kcode %d", theirs, len(ours.Matches))
				}
			}
		})
	}
}

func TestAPanicInASearchIsAnError(t *testing.T) {
	b := newBench(t)
	b.Put("a", strings.Repeat("x", 2*maxShownLine))
	q, err := newQuery(grepArgs{Pattern: "x"})
	b.Must(err)
	q.locate = nil // a worker needs it for a long line
	inWalk := b.Call
	inWalk.Hidden = func(string) bool { panic("no") }
	for _, call := range []tool.Call{b.Call, inWalk} {
		if err := q.searchTree(t.Context(), call, target{b.Call.Root, "."}, &report{call: call, query: q}); err == nil || !strings.Contains(err.Error(), "grep has a bug") {
			t.Error(err)
		}
	}
}
