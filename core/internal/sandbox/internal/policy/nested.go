package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// This file keeps a command from leaving a repository in the project whose settings or hooks git would later run.
// Git obeys those of a folder that is staged as a submodule, and of any repository in or below which it is started.
// Builds may still clone and make repositories, since the settings that this takes run nothing.

// inertSettings are those that git writes for a new repository or a clone. A star stands for a subsection.
const inertSettings = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase core.symlinks
	core.precomposeunicode core.autocrlf core.eol core.longpaths core.sparsecheckout core.sparsecheckoutcone
	extensions.objectformat extensions.refstorage remote.*.url remote.*.fetch remote.*.mirror remote.*.tagopt remote.*.promisor
	remote.*.partialclonefilter branch.*.remote branch.*.merge submodule.active submodule.*.url submodule.*.active
	user.name user.email advice.detachedhead gc.auto`

const maxSettings = 64 << 10

// armsRepository reports whether a change to the file at rel could have git run a program. In a .git outside build
// output that is for [Policy.classifyInGit] to say.
func armsRepository(use Use, rel string) bool {
	if use.Op == Remove || use.Op == Touch {
		return false
	}
	name, folder := strings.ToLower(filepath.Base(rel)), filepath.Dir(use.Path)
	below, inGit := belowGit(rel)
	names := strings.Split(strings.ToLower(below), "/")
	switch {
	case name == ".git":
		return !use.Dir // it would point to a folder that is not guarded
	case inGit && (names[0] == "refs" || names[0] == "logs"): // a branch may have any name
		return false
	case filepath.Base(rel) == "HEAD" && !inGit:
		// It may come with its neighbours, as their folder is moved.
		return !use.Dir && (isArmed(folder) || filepath.Base(use.From) == "HEAD" && isArmed(filepath.Dir(use.From)))
	case name == "config" || name == "config.worktree":
		return (inGit || isRepository(folder)) && !use.Dir && !use.Metadata && (use.From == "" || !isInert(use.From))
	case name == "commondir":
		return inGit || isRepository(folder)
	case name == "hooks":
		return use.Link && (inGit || isRepository(folder))
	case strings.EqualFold(filepath.Base(folder), "hooks"):
		return !strings.HasSuffix(name, ".sample") && (inGit || isRepository(filepath.Dir(folder)))
	}
	return false
}

// isRepository reports whether git may take a folder for a bare repository, now or once it has objects and refs.
func isRepository(folder string) bool {
	info, err := os.Lstat(filepath.Join(folder, "HEAD"))
	return err == nil && !info.IsDir()
}

// isArmed reports whether a folder, were it a repository, has settings or hooks that may run a program.
func isArmed(folder string) bool {
	settings := filepath.Join(folder, "config")
	if info, err := os.Lstat(settings); err == nil && !info.IsDir() && !isInert(settings) {
		return true
	}
	if info, err := os.Lstat(filepath.Join(folder, "hooks")); err == nil && info.Mode()&os.ModeSymlink != 0 {
		return true
	}
	hooks, _ := os.ReadDir(filepath.Join(folder, "hooks")) // there need be none
	isLive := func(hook os.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") }
	return slices.ContainsFunc(hooks, isLive) || exists(filepath.Join(folder, "commondir"))
}

// isInert reports whether a file of git's settings runs nothing, and cannot be changed behind the sandbox's back.
func isInert(path string) bool {
	if !isSealed(path) {
		return false
	}
	text, ok := readRegular(path, maxSettings)
	return ok && len(text) < maxSettings && onlyInertSettings(text)
}

// onlyInertSettings takes no more than the plain form that git itself writes, so that the two cannot read a text differently.
func onlyInertSettings(text string) bool {
	if strings.ContainsAny(text, "\\\r\x00") {
		return false
	}
	section := ""
	for line := range strings.Lines(strings.ToLower(text)) {
		line = strings.Trim(line, " \t\n")
		if header, ok := strings.CutPrefix(line, "["); ok {
			if strings.Index(header, "]") != len(header)-1 {
				return false
			}
			name, _, hasSubsection := strings.Cut(strings.TrimSuffix(header, "]"), " ")
			section = name
			if hasSubsection {
				section += ".*"
			}
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		namesHelper := strings.Contains(strings.ReplaceAll(value, `"`, ""), "::") // as ext::COMMAND does
		if line != "" && (namesHelper || !hasWord(inertSettings, section+"."+strings.TrimSpace(key))) {
			return false
		}
	}
	return true
}

// CloneOf returns the clone in build output that a use sets up a submodule of, if it does. Git writes a pointer and
// settings for each submodule, so a rule for one of those files would only lead to the next refusal.
func (p *Policy) CloneOf(use Use) (clone string, ok bool) {
	output := p.outputs[p.find(use.Path).path]
	if output == nil || filepath.Base(use.Path) != ".git" && !strings.Contains(use.Path, "/.git/modules/") {
		return "", false
	}
	rel, _ := paths.Inside(output.root, use.Path)
	clone, below, isOutput := output.folderOf(use, rel)
	for name := range strings.SplitSeq(below, "/") {
		if isOutput && isRepository(filepath.Join(clone, ".git")) {
			return clone, true
		}
		clone = filepath.Join(clone, name)
	}
	return "", false
}
