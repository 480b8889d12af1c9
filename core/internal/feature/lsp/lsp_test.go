package lsp

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model/scripted"
)

type fixture struct {
	*hosttest.Fixture
	manager *manager
}

func (r *fixture) reopen(trusted bool) {
	r.Reopen()
	if trusted {
		r.Project().TrustOnce()
	}
	r.manager = attach(r.Host)
}

func withServer(t testing.TB, server config.LanguageServer) *fixture {
	r := &fixture{Fixture: hosttest.New(t)}
	r.Settings.LSP = map[string]config.LanguageServer{"test": server}
	r.Settings.Permissions.Mode = "accept-edits"
	r.Settings.Permissions.Allow = []string{"bash"} // so commands are not confined, and announce nothing
	r.reopen(true)
	return r
}

func withFake(t *testing.T, manner string) *fixture {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return withServer(t, config.LanguageServer{Command: self, Args: []string{"fake-server", manner}, Extensions: []string{"X"}})
}

func edit(path, old, text string) scripted.Step {
	return scripted.Call("fs_edit", string(encode(object{"path": path, "old_string": old, "new_string": text})))
}

func run(command string) scripted.Step {
	return scripted.Call("bash", string(encode(object{"command": command})))
}

// after returns what the model is told once it has made some calls. On a loaded machine that may come late.
func after(r *fixture, calls ...scripted.Step) string {
	known := len(r.Session.Entries())
	r.Model.Add(scripted.Parts(calls...))
	r.Say("go")
	for _, c := range r.manager.checkersIn(r.Root) {
		c.mu.Lock()
		idle := c.idle
		c.mu.Unlock()
		<-idle
	}
	r.Say("and now?")
	var notes []string
	for _, e := range r.Session.Entries()[known:] {
		if _, note, ok := strings.Cut(e.Text, "after your changes:\n"); ok {
			notes = append(notes, note)
		}
	}
	return strings.Join(notes, "\n")
}

func want(t testing.TB, r *fixture, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("the model was told %q, want %q; warnings: %s", got, want, r.Warnings())
	}
}

func TestOnlyNewErrorsAreShownAndOnlyOnce(t *testing.T) {
	for _, manner := range []string{"asked", "tells", "terse"} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			r := withFake(t, manner)
			r.Write("lib.x", "have sum\nneed old\n")
			r.Write("user.x", "need sum\nneed older\n")
			want(t, r, after(r, edit("lib.x", "have sum", "\nhave total")), "user.x:1:6: no sum")
			want(t, r, after(r, edit("lib.x", "need old", "more\nneed old")), "")
			want(t, r, after(r, edit("user.x", "need sum", "need total")), "")
			// What is broken and mended within a round was never there, and the user's mistakes are their own.
			r.Write("user.x", "need total\nneed older\nneed theirs\n")
			want(t, r, after(r, edit("lib.x", "more", "need passing"), edit("lib.x", "need passing", "less")), "")
			want(t, r, after(r, edit("user.x", "need total", "need sum")), "user.x:1:6: no sum")
		})
	}
}

func TestACommandsChangesAreChecked(t *testing.T) {
	t.Parallel()
	r := withFake(t, "asked")
	r.Write("a.x", "need old\n")
	want(t, r, after(r, run("echo 'need new' >> a.x")), "a.x:2:6: no new")
	want(t, r, after(r, run("mv a.x b.x")), "")
	if !r.Sandbox().Available {
		return
	}
	r.Settings.Permissions.Allow = nil
	r.reopen(true)
	want(t, r, after(r, run("echo 'need confined' >> b.x")), "b.x:3:6: no confined")
}

func TestADeniedFileIsNotSpokenOf(t *testing.T) {
	t.Parallel()
	r := withFake(t, "asked")
	r.Settings.Permissions.Deny = []string{"fs_read(private.x)"}
	r.reopen(true)
	r.Write("lib.x", "have sum\n")
	r.Write("private.x", "need sum\n")
	want(t, r, after(r, edit("lib.x", "have sum", "need other")), "lib.x:1:6: no other")
}

func TestASlowServerIsWaitedForOnceAndReportsWhatIsStillWrong(t *testing.T) {
	t.Parallel()
	r := withFake(t, "slow")
	r.Write("a.x", "one\ntwo\n")
	r.Model.Add(edit("a.x", "one", "need first"), edit("a.x", "two", "need second"))
	want(t, r, after(r, edit("a.x", "need first", "mended")), "a.x:2:6: no second")
}

func TestABrokenServerCostsNoTurn(t *testing.T) {
	for manner, warning := range map[string]string{"dies": "is off until /reload: it ended (out of luck)", "deaf": "", "mute": ""} {
		t.Run(manner, func(t *testing.T) {
			t.Parallel()
			r := withFake(t, manner)
			r.Write("a.x", "0\n")
			for i := range 4 {
				r.Model.Add(edit("a.x", strconv.Itoa(i), strconv.Itoa(i+1)))
			}
			r.Say("go")
			r.Has(r.Warnings(), warning)
			c := r.manager.checkersIn(r.Root)[0]
			c.mu.Lock()
			defer c.mu.Unlock()
			if !c.slow && c.failures < maxFailures {
				t.Error("the next round would wait for it again")
			}
		})
	}
}

func TestAServerStartsOnlyWhereItMay(t *testing.T) {
	t.Parallel()
	for reason, setUp := range map[string]func(*fixture){
		"kcode trust":       func(*fixture) {},
		"is not on PATH":    func(r *fixture) { r.Settings.Permissions.Allow = []string{"bash"} },
		"it needs approval": func(r *fixture) { r.Settings.Sandbox.Enabled = false },
	} {
		r := withServer(t, config.LanguageServer{Command: "no-such-server", Extensions: []string{".x"}})
		r.Settings.Permissions.Allow = nil
		setUp(r)
		r.reopen(reason != "kcode trust")
		r.Write("a.x", "one\n")
		r.Write("notes.txt", "one\n")
		after(r, edit("notes.txt", "one", "two"))
		r.Has(r.Warnings(), "!language server")
		after(r, edit("a.x", "one", "two"))
		after(r, edit("a.x", "two", "three"))
		if strings.Count(r.Warnings(), reason) != 1 {
			t.Errorf("want %q once in: %s", reason, r.Warnings())
		}
	}
}

func TestAnExtensionsServerIsUsedUnlessTheSettingsTurnItOff(t *testing.T) {
	r := withServer(t, config.LanguageServer{Disabled: true})
	brought := core.LanguageServer{LanguageServer: config.LanguageServer{Command: "a", Languages: map[string]string{".X": "ex"}}}
	r.Mount(&core.Extension{Name: "plugin:p", LanguageServers: map[string]core.LanguageServer{"test": brought, "other": brought}})
	all := definitions(r.Host)
	if len(all) != 1 || all[0].name != "other" || !all[0].serves("a.x") || all[0].languageOf("a.x") != "ex" {
		t.Errorf("got %+v", all)
	}
}

// realServer is a small project in one language, with an old error, and a caller in a file that is never edited.
type realServer struct {
	config.LanguageServer
	files                    map[string]string
	library, caller, problem string
}

func realServers() []realServer {
	return []realServer{{
		config.LanguageServer{Command: "gopls", Extensions: []string{".go"}},
		map[string]string{
			"go.mod":      "module example.com/m\n\ngo 1.22\n",
			"lib/sum.go":  "package lib\n\nfunc Sum() int { return 1 }\n\nvar _ = brokenBefore\n",
			"app/main.go": "package main\n\nimport \"example.com/m/lib\"\n\nfunc main() { _ = lib.Sum() }\n",
		}, "lib/sum.go", "app/main.go:5:", "undefined",
	}, {
		config.LanguageServer{Command: "typescript-language-server", Args: []string{"--stdio"}, Extensions: []string{".ts"}},
		map[string]string{
			"tsconfig.json": "{}",
			"lib/sum.ts":    "export function Sum(): number { return 1 }\nbrokenBefore\n",
			"app/main.ts":   "import { Sum } from '../lib/sum'\nSum()\n",
		}, "lib/sum.ts", "app/main.ts:1:", "no exported member",
	}, {
		config.LanguageServer{Command: "pyright-langserver", Args: []string{"--stdio"}, Extensions: []string{".py"}},
		map[string]string{
			"lib/sum.py":  "def Sum() -> int:\n    return 1\n\nprint(brokenBefore)\n",
			"app/main.py": "from lib.sum import Sum\nSum()\n",
		}, "lib/sum.py", "app/main.py:1:", "unknown import symbol",
	}}
}

func (s realServer) setUp(t testing.TB) *fixture {
	if _, err := exec.LookPath(s.Command); err != nil && os.Getenv("CI") != "true" {
		t.Skip(s.Command + " is not installed")
	}
	r := withServer(t, s.LanguageServer)
	for path, text := range s.files {
		r.Write(path, text)
	}
	return r
}

func TestRealServers(t *testing.T) {
	for _, s := range realServers() {
		t.Run(s.Command, func(t *testing.T) {
			r := s.setUp(t)
			r.Has(after(r, edit(s.library, "Sum(", "Total("))+r.Warnings(), s.caller, s.problem, "!brokenBefore")
			want(t, r, after(r, edit(s.library, "return 1", "return 2")), "")
			want(t, r, after(r, edit(s.library, "Total(", "Sum(")), "")
			r.Has(after(r, edit(s.library, "return 2", "return missing")), s.library, "missing", "!main")
			want(t, r, after(r, edit(s.library, "return missing", "return 3")), "")
		})
	}
}

// BenchmarkAGoodEdit times a turn with one edit, with a warm server and with none.
func BenchmarkAGoodEdit(b *testing.B) {
	none := realServers()[0]
	none.Disabled = true
	for _, s := range append(realServers(), none) {
		name := s.Command
		if s.Disabled {
			name = "none"
		}
		b.Run(name, func(b *testing.B) {
			r := s.setUp(b)
			after(r, edit(s.library, "return 1", "return 2"))
			for n := 2; b.Loop(); n++ {
				r.Model.Add(edit(s.library, "return "+strconv.Itoa(n), "return "+strconv.Itoa(n+1)))
				r.Say("go")
			}
		})
	}
}

func TestOnlyChangedDeclarationsHaveDependents(t *testing.T) {
	const text = "type Cart struct {\n\tItems int\n}\n\nfunc Sum(\n\tfirst Price,\n) int {\n\treturn Rate\n}\n"
	for _, test := range []struct{ old, text, want string }{
		{"return Rate", "return 2", ""},
		{"Items int", "Count int", "Items Cart"},
		{"first Price", "first Cart", "Price first Sum Cart"},
	} {
		got := changedNames(change{before: new(text), after: new(strings.Replace(text, test.old, test.text, 1))})
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", test.text, got, test.want)
		}
	}
}

func TestColumnsCountCharacters(t *testing.T) {
	if got := characterColumn("é😀x", 4); got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}

func FuzzAServersOutput(f *testing.F) {
	f.Add("hello\r\ncontent-length: 2\r\n\r\n{}")
	var report bytes.Buffer
	params := `{"uri": "file:///a/b", "diagnostics": [{"code": 1}]}`
	_ = writeMessage(&report, message{Method: "textDocument/publishDiagnostics", Params: json.RawMessage(params)})
	f.Add(report.String())
	f.Fuzz(func(t *testing.T, output string) {
		c := newClient(t.Context(), definition{}, filepath.FromSlash("/a"))
		c.read(strings.NewReader(output), c.handle)
		if c.life.Err() == nil {
			t.Error("the connection outlived its input")
		}
		changedNames(change{before: &output})
	})
}

func TestOnlyTheBodyOfAGoFunctionAffectsNoOtherFile(t *testing.T) {
	const text = "func Sum() int {\n\treturn 1\n}\n"
	for _, test := range []struct {
		path, old, text string
		want            bool
	}{{"a.go", "1", "2", false}, {"a.go", "int", "uint", true}, {"a.ts", "1", "2", true}} {
		changes := map[string]change{test.path: {before: new(text), after: new(strings.Replace(text, test.old, test.text, 1))}}
		if got := mayAffectOthers(changes); got != test.want {
			t.Errorf("%s, %s for %s: got %v, want %v", test.path, test.text, test.old, got, test.want)
		}
	}
}

func TestAWorktreesServerEndsWithItsSession(t *testing.T) {
	t.Parallel()
	r := withFake(t, "asked")
	worktree := filepath.Dir(r.Write(filepath.Join(r.Home, "worktree", "a.x"), "one\n"))
	s, err := r.NewSession(&core.SessionOptions{Root: worktree})
	r.Must(err)
	r.Model.Add(edit("a.x", "one", "need two"))
	_, err = s.Prompt(t.Context(), core.Input{Text: "go"})
	r.Must(err)
	c := r.manager.checkersIn(worktree)[0]
	r.Must(s.Close())
	if c.life.Err() == nil || c.isRunning() || len(r.manager.checkers) > 0 {
		t.Error("the server, or its copy of the files, outlasts the session")
	}
}
