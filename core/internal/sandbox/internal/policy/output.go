package policy

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/buildoutput"
	"kcode.invalid/kcode.git/core/internal/ignore"
)

const (
	// steeringFiles are often ignored, and yet tell an agent or a shell what to do.
	steeringFiles = `agents.md agents.override.md claude.md claude.local.md .envrc .vscode .idea .gitignore .gitattributes .gitmodules
		.husky .githooks`
	// rulesLife is how long a command goes by the ignore rules that it has read.
	rulesLife = 5 * time.Second
)

// output tells a project's build output from its other files.
type output struct {
	root    string
	environ []string

	mu     sync.Mutex
	read   time.Time
	rules  *ignore.Cache
	tagged map[string]bool
}

// refresh is called with the lock held.
func (o *output) refresh() {
	if time.Since(o.read) > rulesLife {
		o.read, o.rules, o.tagged = time.Now(), ignore.NewCache(o.root, o.environ), map[string]bool{}
	}
}

// folderOf returns the outermost folder that builds own around a file at rel in the project, which may be
// the file itself, and the rest of the path.
func (o *output) folderOf(use Use, rel string) (folder, below string, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.refresh()
	folder, below = o.root, rel
	for below != "" && below != "." {
		var name string
		name, below, _ = strings.Cut(below, "/")
		folder = filepath.Join(folder, name)
		if below == "" && !use.Dir || strings.EqualFold(name, ".git") {
			break
		}
		if hasToolsName(folder, name) {
			return folder, below, !o.rules.Tracked(use.Path, use.Dir)
		}
		// A folder in which only some names are ignored, as src/bin may be, is the user's.
		if o.ownedByBuilds(folder, name) && o.rules.Ignored(filepath.Join(folder, "any name"), false) && o.rules.Ignored(use.Path, use.Dir) {
			return folder, below, true
		}
	}
	return "", "", false
}

func (o *output) ownedByBuilds(folder, name string) bool {
	return buildoutput.IsFolder(name) || strings.HasPrefix(name, "cmake-build-") || o.isMarked(folder)
}

func hasToolsName(folder, name string) bool {
	return hasWord(buildoutput.ToolFolders, name) || strings.HasSuffix(name, ".egg-info") || isCargoDraft(folder)
}

// isMarked reports whether a tool has marked a folder as its own. It is called with the lock held.
func (o *output) isMarked(folder string) bool {
	tagged, known := o.tagged[folder]
	if !known {
		tagged = exists(filepath.Join(folder, "CACHEDIR.TAG")) || exists(filepath.Join(folder, "pyvenv.cfg"))
		o.tagged[folder] = tagged
	}
	return tagged
}

// isCargoDraft recognises the folder that Cargo makes under a random name, marks as a cache, and renames to target.
func isCargoDraft(folder string) bool {
	random, ok := strings.CutPrefix(filepath.Base(folder), "target")
	if !ok || len(random) != 6 || strings.ContainsAny(random, "-_. ") || !exists(filepath.Join(filepath.Dir(folder), "Cargo.toml")) {
		return false
	}
	entries, _ := os.ReadDir(folder) // it need not exist
	return len(entries) == 0 || len(entries) == 1 && entries[0].Name() == "CACHEDIR.TAG"
}

// marksUsersFolder reports whether a use would mark a folder that no command made as a tool's own. The user's files in it
// could then be removed with no copy kept.
func marksUsersFolder(use Use) bool {
	return use.Op == Create && use.Maker == Somebody && isMark(use.Path)
}

func isMark(path string) bool { return hasWord("CACHEDIR.TAG pyvenv.cfg", filepath.Base(path)) }

// loose reports whether a file outside those folders is build output: it is ignored, and new or the sandbox's own.
func (o *output) loose(use Use) bool {
	if use.Op != Create && use.Maker == Somebody {
		return false
	}
	if strings.HasSuffix(use.Path, "-go-tmp-umask") { // Go makes and removes it beside each program that it builds
		return true
	}
	for name := range strings.SplitSeq(strings.ToLower(filepath.ToSlash(use.Path[len(o.root):])), "/") {
		if hasWord(steeringFiles, name) && (name != ".gitignore" || use.Maker == Somebody) {
			return false
		}
	}
	if database, ok := databaseOf(use); ok && o.ignores(database, false) {
		return true
	}
	return o.ignores(use.Path, use.Dir)
}

// databaseOf returns the SQLite database beside which a file comes and goes. Ignore rules often leave such files out.
func databaseOf(use Use) (database string, ok bool) {
	for _, ending := range []string{"-journal", "-wal", "-shm"} {
		if database, ok := strings.CutSuffix(use.Path, ending); ok {
			return database, !use.Dir && exists(database)
		}
	}
	return "", false
}

func (o *output) ignores(path string, isDir bool) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.refresh()
	return o.rules.Ignored(path, isDir)
}
