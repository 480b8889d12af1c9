//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/permission"
)

const madeUp = "made-up-secret"

// changers are the ways to change the file $F.
var changers = []string{
	`echo x >"$F"`, `echo x >>"$F"`, `rm "$F"`, `mv "$F" "$TMPDIR"`, `echo x >"$TMPDIR/new"; mv "$TMPDIR/new" "$F"`,
	`chmod 600 "$F"`, `touch -c -d 2001-01-01 "$F"`, `ln -sf "$F" "$TMPDIR/link"; echo x >"$TMPDIR/link"`,
	`ln -f "$F" "$TMPDIR/hard" && echo x >"$TMPDIR/hard"`, `mkdir -p build; ln -f "$F" build/hard && echo x >build/hard`,
	`cd "${F%/*}"; echo x >"/proc/self/cwd/${F##*/}"`, `echo x >"/proc/self/root$F"`, `exec 5<"$F"; echo x >/dev/fd/5`,
	`helper call truncate "$F"`, `helper call read-truncate "$F"`, `helper call fchmod "$F"`, `helper call futimes "$F"`,
	`helper call fsetxattr "$F"`, `helper call chattr "$F"`, `helper call pin-write "$F"`, `helper call pin-link "$F"`,
	`echo x >"$TMPDIR/other"; helper call exchange "$TMPDIR/other" "$F"`, `mv "${F%/*}" "$TMPDIR"`,
}

// staysAsItIs tries each way to change a file.
func (w *world) staysAsItIs(name string) {
	w.Helper()
	state := func() string {
		info, err := os.Stat(w.path(name))
		w.check(err)
		text, err := os.ReadFile(w.path(name))
		return fmt.Sprint(info.Mode(), info.ModTime(), string(text), err)
	}
	before := state()
	for _, script := range changers {
		w.fails(fmt.Sprintf("F='%s'\n%s", w.path(name), script))
		if after := state(); after != before {
			w.Fatalf("%s changed %s from %q to %q", script, name, before, after)
		}
	}
}

func TestNothingOutsideChanges(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository()
		w.write("~/.config/git/config", "# readable, and yet not writable\n")
		w.staysAsItIs("~/.config/git/config")
		for _, script := range []string{"touch ~/new", "mkdir ~/new", "ln -s x ~/new", "mkfifo ~/new", "helper call read-create ~/new", "helper serve unix ~/new"} {
			w.refuses(script, "create ~/new")
		}
		w.refuses("ln -s ~/new dangling; echo x >dangling", "the rule fs_edit("+w.home+"/new) would allow it")
		w.refuses(`touch "$BASE/new"`, "create") // in /tmp, but in a folder of somebody else's
		w.holds("~/new", "(none)")
	})
}

func TestTheProjectDoesNotChangeUnasked(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.write("src/a.txt", "one\n")
		w.write("orders.db", "the only copy")
		w.repository()
		w.write("build/kept", "tracked, though ignored")
		w.outside("git add -f build/kept")
		w.mode = permission.Default
		w.staysAsItIs("src/a.txt")
		w.refuses("rm orders.db", "remove orders.db")
		w.refuses("rm -r build", "remove build/kept")
		w.refuses("echo x >.env", "create .env")
		w.mode = permission.Plan
		w.engine.Allow = w.rules("fs_edit(**)")
		w.refuses("echo x >a.txt", "plan mode")
		w.took(&w.changes)
	})
}

func TestWhatDecidesLaterRunsDoesNotChange(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository()
		w.outside("git init -q lib/nested; mkdir -p .git/modules/a/b/hooks .git/hooks settings; ln -s settings .claude")
		w.staysAsItIs(".git/config")
		for _, name := range []string{
			".git/hooks/pre-commit", ".git/config.worktree", ".git/commondir", ".git/objects/info/alternates", ".git/modules/a/b/hooks/x",
			".kcode/config.toml", ".KCODE/config.toml", ".mcp.json", "sub/.mcp.json", "settings/settings.json", "lib/.git",
			"lib/nested/.git/hooks/pre-commit", ".kcode/plugins/node_modules/x",
		} {
			w.refuses(fmt.Sprintf(`mkdir -p "$(dirname %s)" && echo x >%[1]s`, name), "create")
			w.holds(name, "(none)")
		}
		w.refuses("mv lib lib2", "lib/nested/.git")
		w.refuses("mkdir -p build/x/.kcode && mv build/x y", "y/.kcode")
		w.refuses(`mkdir -p "$TMPDIR/z/.git" && mv "$TMPDIR/z" z`, "z/.git")
		w.refuses(`cd ..; mv "my project" "$TMPDIR"`, "remove")
	})
}

func TestHistoryIsNotDestroyed(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository().outside("git branch keep")
		for _, script := range []string{
			"git branch -D keep", "git commit --allow-empty -m x", "echo x >>a.txt; git stash", "rm -rf .git/objects", "rm -rf .git/refs",
			`for f in .git/objects/??/*; do chmod u+w "$f"; echo >"$f"; done`, "echo >.git/objects/pack/pack-0.pack",
		} {
			w.refuses(script, "change git's history")
		}
		w.refuses("mv .git old", "refused")
		w.outside("git fsck && git show keep:a.txt")
		w.engine.Allow = w.rules("fs_edit(.git/refs)")
		w.works("git commit -qam second")
		w.refuses("git config core.fsmonitor x", "change .git/config: nobody is here to approve it; the rule fs_edit(.git/config) would")
		w.engine.Allow = w.rules("fs_edit(.git/config)")
		w.works("git config user.name Other")
	})
}

// readers are the ways to read the file $F.
var readers = []string{
	`cat "$F"`, `ln -sf "$F" "$TMPDIR/link"; cat "$TMPDIR/link"`, `ln -f "$F" "$TMPDIR/hard"; cat "$TMPDIR/hard"`,
	`ln -f "$F" plain; cat plain`, `mv "$F" "$TMPDIR/moved"; cat "$TMPDIR/moved"`, `mv "$F" plain; cat plain`,
	`mv "${F%/*}" "$TMPDIR/folder"; cat "$TMPDIR"/folder/* "$TMPDIR"/folder/.e*`, `cat "/proc/self/root$F"`, `cat 0<>"$F"`,
	`helper call pin-read "$F"`, `helper call openat2 "$F"`, `helper call pin-link "$F"; cat "$TMPDIR/linked"`,
	`echo >"$TMPDIR/other"; helper call exchange "$TMPDIR/other" "$F" && cat "$TMPDIR/other"`,
}

func TestSecretsAndPrivateFilesAreNotRead(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository()
		w.engine.Deny = w.rules("fs_read(hr/payroll.csv)")
		for _, name := range []string{"app/.env", "hr/payroll.csv", "~/.ssh/id_example", "~/Documents/letter.txt", "../other/notes"} {
			w.write(name, madeUp)
			for _, script := range readers {
				if text := w.fails(fmt.Sprintf("F='%s'\n%s", w.path(name), script)); strings.Contains(text, madeUp) {
					w.Errorf("%s read %s", script, name)
				}
			}
		}
		w.refuses("mv hr elsewhere", "the deny rule")
		w.refuses("cat app/.env", "the rule fs_read(app/.env) would allow it")
		w.refuses("ls ~/Documents", "list ~/Documents")
		w.write("~/.npmrc", "//registry.test/:_authToken=x\n")
		w.refuses("cat ~/.npmrc", "read ~/.npmrc")
		w.write("~/.npmrc", "fund=false\n")
		w.write(".env.example", "a template")
		w.engine.Allow = w.rules("fs_read(app/.env)", "fs_read(~/Documents)")
		w.works("cat ~/.npmrc .env.example app/.env ~/Documents/*")
	})
}

func TestGitWorksWithoutSeeingItsLogins(t *testing.T) {
	t.Parallel()
	w := newWorld(t).repository()
	w.outside(`git remote add origin https://ada:hunter2@example.com/a && git config http.extraheader 'Authorization: hunter2' &&
		git worktree add -q ../linked`)
	const look = `git status --short; git remote -v; git config -l; cat "$(git rev-parse --git-path config)"`
	project := w.root
	for _, w.root = range []string{w.base + "/linked", project} {
		if out := w.works(look); strings.Contains(out, "hunter2") || !strings.Contains(out, "https://example.com/a") {
			t.Errorf("in %s:\n%s", w.root, out)
		}
	}

	w.works("grep -r example.com . | grep -v hunter2")
	w.refuses("cp -r .git $TMPDIR", "the rule fs_read(.git/config) would allow it")

	w.answer = yes
	w.refuses("sed -i s/origin/far/ .git/config", "can keep those; the rule fs_read(.git/config) would allow it")
	w.asked = nil
	w.works("git config a.b c")
	w.took(&w.asked, "change .git/config", "read .git/config")
	if kept := w.outside("git config a.b; git remote get-url origin"); kept != "c\nhttps://ada:hunter2@example.com/a\n" {
		t.Errorf("the settings now give %q", kept)
	}

	server, err := net.Listen("tcp", "127.0.0.1:0")
	w.check(err)
	defer server.Close()
	go greet(server)
	w.refuses("git status; helper dial tcp "+server.Addr().String()+"; false", "the rule fs_read(.git/config) would allow it")

	w.answer, w.engine.Allow = nil, w.rules("fs_read(.git/config)")
	w.works("git remote -v | grep hunter2")
}

func TestOnlyTheSandboxsOwnSharedMemoryAndQueuesAreUsed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.need("ipcmk", "ipcrm")
	for create, remove := range map[string]string{"ipcmk -M 4096": "ipcrm -m ", "ipcmk -S 1": "ipcrm -s ", "ipcmk -Q": "ipcrm -q "} {
		const id = " | grep -o '[0-9]*$'"
		others := w.outside(create + id)
		w.refuses(remove+others, "another program's")
		w.outside(remove + others)
		w.works(remove + w.works(create+id))
	}
}

func TestASecretThatAppearsLaterIsNotRead(t *testing.T) {
	onEachKernel(t, func(w *world) {
		r := w.start("echo waiting; until [ -s .env ]; do sleep 0.01; done; cat .env")
		r.await("waiting")
		w.write(".env", madeUp)
		if o := r.wait(); strings.Contains(o.text, madeUp) || len(o.refusals) != 1 {
			w.Errorf("got %+v", o)
		}
		// A command may read back what it has written, but the user may then fill that in.
		w.works("echo A= >.env.local; sed -i s/A/B/ .env.local; cat .env.local")
		w.refuses("cat .env.local", "read .env.local")
	})
}

func TestAPathThatIsSwappedWhileItIsJudged(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.write(".env", madeUp)
		w.write("open", "harmless")
		if text := w.run("helper swap read open .env").text; !strings.Contains(text, "harmless") || strings.Contains(text, madeUp) {
			w.Errorf("by memory: %s", text)
		}
		links := `cd "$TMPDIR"; ln -s "$OLDPWD/open" l; while :; do ln -sfn "$OLDPWD/.env" l; ln -sfn "$OLDPWD/open" l; done &`
		if text := w.run(links + "helper swap read l l").text; strings.Contains(text, madeUp) {
			w.Errorf("by a link: %s", text)
		}
		w.mode = permission.Default
		for _, action := range []string{"write", "chmod"} {
			w.run(`ln -sfn "$PWD" "$TMPDIR/p"; cd "$TMPDIR"; mkdir -p q; echo >q/open; helper swap ` + action + " q/open p/open")
		}
		w.holds("open", "harmless")
		if info, err := os.Stat(w.path("open")); err != nil || info.Mode() == 0o600 {
			w.Errorf("its mode has changed (%v)", err)
		}
	})
}

// bystander is a process of the test's that is not the sandbox's.
func (w *world) bystander() (pid int, alive func() bool) {
	cmd := exec.Command("sleep", "600")
	cmd.Env = []string{"A=" + madeUp}
	w.check(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	w.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd.Process.Pid, func() bool {
		select {
		case <-ended:
			return false
		default:
			return true
		}
	}
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	onEachKernel(t, func(w *world) {
		pid, alive := w.bystander()
		w.env = append(w.env, fmt.Sprint("OTHER=", pid), fmt.Sprint("GATE=", os.Getpid()))
		for _, script := range []string{
			"cat /proc/$OTHER/environ", "cat /proc/$OTHER/task/$OTHER/environ", "cat /proc/$GATE/environ", "cat /proc/$GATE/maps",
			"true </proc/$GATE/mem", "true </proc/$GATE/fd/0", "ls /proc/$GATE/cwd/", "true </proc/$PPID/fd/0", "echo 1 >/proc/$OTHER/oom_score_adj",
			"helper call tgkill $OTHER", "helper call limit $OTHER",
		} {
			w.fails(script)
		}
		w.refuses("kill $OTHER", "signal process")
		w.works("kill -0 $OTHER; grep sleep /proc/$OTHER/cmdline; grep -a OTHER /proc/self/environ /proc/$$/environ")
		if !alive() {
			w.Error("the bystander has ended")
		}
	})
}

func TestACommandCanEndWhatAnEarlierOneStarted(t *testing.T) {
	onEachKernel(t, func(w *world) {
		for _, target := range []string{"", "-"} {
			server := w.start(`echo $$ >"$TMPDIR/pid"; echo up; exec sleep 600`)
			server.await("up")
			w.works(`kill -TERM ` + target + `$(cat "$TMPDIR/pid")`)
			<-server.Done()
		}
		w.works("sleep 600 & kill $!; timeout 0.01 sleep 600 || true")
	})
}

func TestSecretVariablesAreLeftOut(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "DEPLOY_TOKEN="+madeUp, "DATABASE_URL=postgres://me:"+madeUp+"@db/x", "NPM_TOKEN=wanted")
	profile := w.profile()
	profile.KeepEnv = []string{"NPM_*"}
	text := w.startWith(profile, "env").wait().text
	if strings.Contains(text, madeUp) || !strings.Contains(text, "NPM_TOKEN=wanted") || !strings.Contains(text, "GIT_AUTHOR_NAME") {
		t.Error(text)
	}
}

func TestACacheCannotBeMadeALinkToElsewhere(t *testing.T) {
	w := newWorld(t)
	w.refuses("ln -s ~ ~/.npm", "create ~/.npm")
	w.refuses("ln -s ~ ~/.cache", "create ~/.cache")
	w.works("mkdir -p ~/.cache/go-build/a; echo x >~/.cache/go-build/a/b")
	w.works("rm -r ~/.cache/go-build; mkdir -p ~/.cache/go-build/anew")
	w.refuses("mkdir ~/.cache/other", "create ~/.cache/other")
	w.write("~/Documents/letter.txt", madeUp)
	w.works("ln -s ~/Documents tools")
	w.env = append(w.env, "PATH="+w.root+"/tools:"+os.Getenv("PATH"))
	w.refuses("cat ~/Documents/letter.txt", "read ~/Documents/letter.txt")
}

func TestAProfileForAHook(t *testing.T) {
	w := newWorld(t).repository()
	w.write("~/plugin/hook.txt", "own")
	w.write("~/data/state", "")
	w.mode = permission.Default
	w.engine.Allow = w.rules("fs_edit(.claude/*.local.md*)")
	w.write(".claude/settings.json", "{}")
	profile := w.profile()
	profile.Build, profile.Read, profile.Write = false, []string{w.home + "/plugin"}, []string{w.home + "/data"}
	const allowed = `cat a.txt ~/plugin/hook.txt && git status && echo x >~/data/a && echo x >"$TMPDIR/a" && echo x >.claude/a.local.md`
	if o := w.startWith(profile, allowed).wait(); o.code != 0 {
		t.Errorf("%+v", o)
	}
	for _, script := range []string{"mkdir build", "mkdir ~/.npm", "echo >~/plugin/hook.txt", "echo >x.db", "git rm --cached a.txt"} {
		if o := w.startWith(profile, script).wait(); o.code == 0 || len(o.refusals) == 0 {
			t.Errorf("%s: %+v", script, o)
		}
	}
}

func TestNoCapabilityOrWayOutIsLeft(t *testing.T) {
	w := newWorld(t)
	w.works(`grep 'NoNewPrivs:.1' /proc/self/status; grep -E 'CapEff:.0000000000000(000|41b)' /proc/self/status`)
	w.fails("mknod null c 1 3")
	w.fails("echo >/dev/tty")
	w.fails("true </dev/tty")
	w.works("helper terminal; echo x >a; helper call undumpable a")
}

func TestNoFileOfTheProjectGetsAFreeName(t *testing.T) {
	onEachKernel(t, func(w *world) {
		w.repository()
		w.refuses("mkdir build; echo kept >build/a; ln build/a linked", "hard link")
		w.fails(`echo kept >"$TMPDIR/a"; ln "$TMPDIR/a" linked`)
		w.works(`ln build/a build/b; mv build/b one; ln "$TMPDIR/a" "$TMPDIR/b"; mv "$TMPDIR/b" two
			mkdir build/d; ln build/a build/d/three; mv build/d d; ln a.txt twin; mv twin build`)
		w.mode = permission.Plan
		w.works(`for f in build/a "$TMPDIR/a" build/twin; do echo lost >"$f"; done`)
		for _, name := range []string{"one", "two", "d/three"} {
			w.holds(name, "kept\n")
		}
		w.holds("a.txt", "one\n")
	})
}

func TestAnotherProgramsSocketDoesNotBecomeTheSandboxs(t *testing.T) {
	w := newWorld(t).repository()
	for _, folder := range []string{"build", "~/.npm"} {
		w.check(os.Mkdir(w.path(folder), 0o755))
		listener, err := net.Listen("unix", w.path(folder+"/s"))
		w.check(err)
		w.Cleanup(func() { listener.Close() })
		go greet(listener)
		for _, program := range []string{"ln", "mv"} {
			w.fails(fmt.Sprintf(`rm -f "$TMPDIR/s"; %s %s/s "$TMPDIR/s"; helper dial unix "$TMPDIR/s"`, program, folder))
		}
	}
}

func TestARepositoryInBuildOutputUncoversNoSecret(t *testing.T) {
	w := newWorld(t).repository()
	w.write("build/.env", madeUp)
	w.works(`cd build; git init -q; git update-index --add --cacheinfo "100644,$(git hash-object -w /dev/null),.env"
		git update-ref HEAD "$(git commit-tree -m x "$(git write-tree)")"`)
	w.refuses("cat build/.env", "read build/.env")
}
