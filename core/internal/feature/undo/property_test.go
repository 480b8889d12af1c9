package undo_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/model/scripted"
	_ "kcode.invalid/kcode.git/core/support/seeded"
	"kcode.invalid/kcode.git/core/tool"
)

var (
	plainNames = []string{"a", "b", "c", "caf\xe9 \"x\"\n"}
	// The rules only ever match these names.
	ignorableNames = []string{"x.log", "data"}
	rules          = []string{"", "*.log\n", "data/\n", "/a/data\n/b/*.log\n", "*.log\n!/a/x.log\ndata\n"}
)

// edit is one random change. What it does depends on what it finds, and it does nothing where it makes no sense.
type edit struct {
	kind, path, other, content string
	mode                       fs.FileMode
}

func (e edit) GoString() string {
	if e.kind == "move" || e.kind == "link" {
		return fmt.Sprintf("%s %q %q", e.kind, e.path, e.other)
	}
	return fmt.Sprintf("%s %q %q", e.kind, e.path, e.content)
}

func drawPath(t *rapid.T, names []string) string {
	return filepath.Join(rapid.SliceOfN(rapid.SampledFrom(names), 1, 3).Draw(t, "path")...)
}

func drawEdits(t *rapid.T, who string, most int, kinds []string, names []string) []edit {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) edit {
		e := edit{kind: rapid.SampledFrom(kinds).Draw(t, "kind"), path: drawPath(t, names), other: drawPath(t, names)}
		e.content = fmt.Sprintf("%s %d;", who, rapid.Uint32().Draw(t, "content"))
		e.mode = rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o770}).Draw(t, "mode")
		if e.kind == "ignore" {
			e.path, e.content = ".gitignore", rapid.SampledFrom(rules).Draw(t, "rules")
		}
		return e
	}), 0, most).Draw(t, who)
}

// editor makes edits in a folder, and announces each to the call as a confined command would.
type editor struct {
	root string
	call tool.Call
	// sparesIgnorable keeps it from deleting what an unannounced command could not have back.
	sparesIgnorable bool
}

func (ed editor) announce(path string) {
	if err := ed.call.BeforeChange(path); err != nil {
		panic(err)
	}
}

// parent makes the folders above a path. It is false if something else is in their place.
func (ed editor) parent(path string) bool {
	dir := filepath.Dir(path)
	if dir == ed.root {
		return true
	}
	if !ed.parent(dir) {
		return false
	}
	if info, err := os.Lstat(dir); err == nil {
		return info.IsDir()
	}
	ed.announce(dir)
	return os.Mkdir(dir, 0o755) == nil
}

// apply ignores the system's refusals, such as to write to a folder: those are changes that were announced and not made.
func (ed editor) apply(edits []edit) {
	for _, e := range edits {
		path, other := filepath.Join(ed.root, e.path), filepath.Join(ed.root, e.other)
		if !ed.parent(path) {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 && e.kind != "remove" && e.kind != "move" {
			continue
		}
		switch e.kind {
		case "write", "ignore":
			ed.announce(path)
			_ = os.WriteFile(path, []byte(e.content), 0o644)
		case "mkdir":
			ed.announce(path)
			_ = os.Mkdir(path, e.mode)
		case "chmod":
			ed.announce(path)
			_ = os.Chmod(path, e.mode)
		case "link":
			ed.announce(path)
			_ = os.Symlink(e.other, path)
		case "remove":
			ed.remove(path)
		case "move":
			if ed.parent(other) && ed.call.BeforeMove(path, other) == nil {
				_ = os.Rename(path, other)
			}
		}
	}
}

func (ed editor) remove(path string) {
	if ed.sparesIgnorable && slices.Contains(ignorableNames, filepath.Base(path)) {
		return
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		entries, _ := os.ReadDir(path)
		for _, e := range entries {
			ed.remove(filepath.Join(path, e.Name()))
		}
	}
	ed.announce(path)
	_ = os.Remove(path)
}

var (
	allNames    = slices.Concat(plainNames, ignorableNames)
	agentKinds  = []string{"write", "write", "mkdir", "chmod", "link", "remove", "move", "move", "ignore"}
	startKinds  = []string{"write", "write", "write", "mkdir", "link", "ignore"}
	usersKinds  = []string{"write", "write", "remove"}
	usersOwnDir = "mine"
)

// startOver gives the fixture a new session and a random tree.
func (f *fixture) startOver(t *rapid.T) {
	f.Must(f.Session.Close())
	f.Must(os.RemoveAll(f.Root))
	f.Must(os.Mkdir(f.Root, 0o755))
	var err error
	f.Session, err = f.NewSession(nil)
	f.Must(err)
	for range 3 {
		editor{root: f.Root}.apply(drawEdits(t, "start", 12, startKinds, allNames))
	}
}

// drawCall returns a call of random edits. during runs in the middle of it.
func (f *fixture) drawCall(t *rapid.T, during func(announced bool)) scripted.Step {
	if rapid.Bool().Draw(t, "announced") {
		edits := drawEdits(t, "agent", 8, agentKinds, allNames)
		return f.call("announced", func(call tool.Call) {
			editor{root: f.Root, call: call}.apply(edits)
			during(true)
		})
	}
	edits := drawEdits(t, "agent", 8, agentKinds, plainNames)
	return f.call("unannounced", func(tool.Call) {
		editor{root: f.Root, sparesIgnorable: true}.apply(edits)
		during(false)
	})
}

// While the user works on files of their own, at any time but during a command that announces nothing, each
// undo gives exactly the tree from before its turn, with the user's files as they are now. Each redo returns.
func TestUndoRestoresTheAgentsChangesExactly(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		f.startOver(t)
		user := editor{root: f.path(usersOwnDir)}
		f.Must(os.Mkdir(user.root, 0o755))
		states := []tree{readTree(f.Root)}
		for range rapid.IntRange(1, 3).Draw(t, "turns") {
			var steps []scripted.Step
			for range rapid.IntRange(1, 3).Draw(t, "calls") {
				before, during := drawEdits(t, "user", 2, usersKinds, allNames), drawEdits(t, "user", 2, usersKinds, allNames)
				call := f.drawCall(t, func(announced bool) {
					if announced {
						user.apply(during)
					}
				})
				steps = append(steps, meanwhile(func() { user.apply(before) }, call))
			}
			f.turn(steps...)
			states = append(states, readTree(f.Root))
		}
		last := len(states) - 1
		isUsers := func(path, _ string) bool { return strings.HasPrefix(path, usersOwnDir) }
		expect := func(line string, n int) {
			want := maps.Clone(states[n])
			maps.DeleteFunc(want, isUsers)
			for path, content := range states[last] {
				if isUsers(path, "") {
					want[path] = content
				}
			}
			result, err := f.Try(line)
			if differences := want.differences(f.Root); err != nil || differences != "" {
				t.Fatalf("%s, to state %d of %d, said %q, %v\n%s", line, n, last, result.Output.Text, err, differences)
			}
		}
		for n := last - 1; n >= 0; n-- {
			expect("/undo", n)
		}
		for n := 1; n <= last; n++ {
			expect("/redo", n)
		}
		expect(fmt.Sprint("/rewind ", last), 0)
	})
}

// Here the user writes anywhere at any time, over the agent's files too. No byte of theirs is lost.
func TestUndoLosesNoByteOfTheUsers(t *testing.T) {
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		f.startOver(t)
		user := editor{root: f.Root}
		var steps []scripted.Step
		for range rapid.IntRange(1, 4).Draw(t, "calls") {
			before, during := drawEdits(t, "user", 3, usersKinds, allNames), drawEdits(t, "doubtful", 2, usersKinds, allNames)
			steps = append(steps, meanwhile(func() { user.apply(before) }, f.drawCall(t, func(bool) { user.apply(during) })))
		}
		f.turn(steps...)
		user.apply(drawEdits(t, "user", 3, usersKinds, allNames))
		before, choice := readTree(f.Root), rapid.SampledFrom([]string{"keep", "force"}).Draw(t, "choice")
		// A file that the user has put in the way makes it fail, having done the rest.
		result, err := f.Try("/undo " + choice)
		lacks := func(content string) bool {
			content = content[strings.Index(content, " "):] // without the mode
			return !slices.ContainsFunc(slices.Collect(maps.Values(readTree(f.Root))), func(c string) bool { return strings.HasSuffix(c, content) })
		}
		var replaced []string
		for path, content := range before {
			isSure, isDoubtful := strings.Contains(content, " user "), strings.Contains(content, " doubtful ")
			if isSure && choice == "keep" && lacks(content) {
				t.Fatalf("%q lost %q: %q, %v", path, content, result.Output.Text, err)
			}
			if (isSure || isDoubtful) && lacks(content) {
				replaced = append(replaced, content)
			}
		}
		// What was in doubt, or overwritten by force, is still kept after a later prompt.
		f.turn()
		kept := strings.Join(slices.Collect(maps.Values(readTree(f.Store().UndoDir(f.Session.ID())))), "")
		for _, content := range replaced {
			if !strings.Contains(kept, content[strings.Index(content, " ")+1:]) {
				t.Fatalf("%q is nowhere: %q, %v", content, result.Output.Text, err)
			}
		}
	})
}
