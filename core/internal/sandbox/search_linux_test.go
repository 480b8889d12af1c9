//go:build amd64 || arm64

package sandbox

import (
	"path/filepath"
	"strings"
	"testing"
)

// judged prepares a script as the bash tool does, and returns a function that starts it.
func (w *world) judged(script string) (run *Run, start func() *running) {
	run, err := w.box.Prepare(w.profile(), w.env)
	w.check(err)
	run.AskEarly(w.Context(), script, w.root)
	return run, func() *running { return w.launch(run, script) }
}

func searchWorld(w *world) {
	w.env = append(w.env, "PATH=/usr/bin:/bin")
	w.write("src/a.txt", "word one")
	w.write("src/deep/.env", "word "+madeUp)
	w.write("~/Documents/letter.txt", "word "+madeUp)
}

func TestASearchIsJudgedBeforeItStarts(t *testing.T) {
	onEachKernel(t, func(w *world) {
		searchWorld(w)
		run, start := w.judged("grep -rn word . | sort")
		o := start().wait()
		if run.search == nil || !strings.Contains(o.text, "word one") || strings.Contains(o.text, madeUp) || len(o.refusals) != 1 {
			w.Errorf("%+v", o)
		}
		w.answer = yes
		run, start = w.judged("grep -r word src")
		if o := start().wait(); run.search == nil || !strings.Contains(o.text, madeUp) {
			w.Errorf("after a yes: %+v", o)
		}
		w.took(&w.asked, "read src/deep/.env")
	})
}

func TestWhatCannotBeJudgedBeforehandIsJudgedFileByFile(t *testing.T) {
	w := newWorld(t)
	searchWorld(w)
	w.outside("ln -s ~/Documents src/docs; ln -s /proc/self/cwd here")
	for _, script := range []string{
		"grep -r word ~/Documents", "grep -R word src", "grep -r word $(echo src)", "grep -r word src >out", "grep -r word src; sh a",
		"cd src; grep -r word /proc/self/cwd/docs/", "cd src && grep -r word ../here/docs/", "grep -r word /proc/1",
	} {
		if run, _ := w.judged(script); run.search != nil {
			t.Errorf("%s counts as judged", script)
		}
	}
	w.env = append(w.env, "PATH="+w.home+"/.npm/bin:/usr/bin:/bin")
	if run, _ := w.judged("grep -r word src"); run.search != nil {
		t.Error("a command could have put its own grep on PATH")
	}
}

func TestNoCommandRedirectsASearch(t *testing.T) {
	w := newWorld(t)
	searchWorld(w)
	const redirect = "ln -sf deep/.env src/a.txt"
	_, start := w.judged("grep -r word src/a.txt")
	w.works(redirect)
	if o := start().wait(); strings.Contains(o.text, madeUp) {
		t.Errorf("between the judging and the start: %+v", o)
	}

	w.outside("rm src/a.txt; echo word one >src/a.txt; mkfifo pipe")
	run, start := w.judged("cat pipe; grep -r word src/a.txt")
	search := start()
	other := w.start("echo up; " + redirect)
	other.await("up")
	w.outside("sleep 0.1; echo >pipe")
	if o := search.wait(); run.search == nil || !strings.Contains(o.text, "word one") || other.wait().code != 0 {
		t.Errorf("while it runs: %+v", o)
	}
}

func TestASecretThatIsSavedWhileASearchAsksIsNotFound(t *testing.T) {
	w := newWorld(t)
	searchWorld(w)
	w.write("src/other/a.txt", "word two")
	w.answer = func(request Request) error {
		w.write("src/other/.env", "word "+madeUp)
		return no(request)
	}
	_, start := w.judged("grep -r word src")
	if o := start().wait(); !strings.Contains(o.text, "word two") || strings.Contains(o.text, madeUp) {
		t.Errorf("%+v", o)
	}
}

func TestASecretThatIsSavedWhileASearchRunsIsNotFound(t *testing.T) {
	onEachKernel(t, func(w *world) {
		searchWorld(w)
		w.outside("rm src/deep/.env; mkfifo pipe")
		run, start := w.judged("echo up; cat pipe; grep -r word src")
		search := start()
		search.await("up")
		w.write("src/.env", "word "+madeUp)
		w.write("src/deep/.env", "word "+madeUp)
		w.write("src/new/id_rsa", "word "+madeUp)
		w.outside("echo >pipe")
		if o := search.wait(); run.search == nil || !strings.Contains(o.text, "word one") || strings.Contains(o.text, madeUp) {
			w.Errorf("%+v", o)
		}
	})
}

func TestAJudgedSearchGoesByIgnoreFiles(t *testing.T) {
	w := newWorld(t).repository()
	w.need("rg")
	w.env = append(w.env, "PATH=/usr/bin:/bin:"+filepath.Dir(strings.TrimSpace(w.outside("command -v rg"))))
	for _, name := range []string{"a", "b", "c", "d", "kept"} {
		w.write("src/deep/"+name, "word")
	}
	w.outside(`echo a >>.gitignore; mkdir -p .git/info; echo b >>.git/info/exclude; echo c >src/.ignore
		echo d >rules; ln -s ../../rules src/deep/.rgignore; git worktree add -q src/other`)
	run, start := w.judged("rg -l word src")
	if o := start().wait(); run.search == nil || o.text != "src/deep/kept\n" {
		t.Errorf("judged: %v; %+v", run.search != nil, o)
	}
}
