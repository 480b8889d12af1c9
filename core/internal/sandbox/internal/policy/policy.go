// Package policy says what each use of a file means, apart from any system: whether it is free, or else
// which kind of permission it takes. Whether that permission is given is for the rules, the mode and the
// user to say.
//
// The file system is divided into areas (areas.go): the project, temporary folders, the system, and the
// toolchains, caches and settings that tables.go lists. The nearest area around a path decides, and a path
// in none is outside. Within the project, git.go and output.go tell history and build output from the rest,
// disposable.go says which build output needs a copy, and nested.go guards the repositories that commands make.
package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/tool"
)

// Op is what is done to a file.
type Op int

// The operations. A move is a Read and a Remove of its source, and a Create or a Modify of its target.
const (
	Read   Op = iota // read a file, or list a folder
	Create           // make a name that does not exist
	Modify           // change a file's content, mode, owner or attributes, or replace it
	Touch            // change only its times
	Remove
)

// Effect returns the kind of effect that the operation is to the rules.
func (op Op) Effect() tool.EffectKind {
	if op == Read {
		return tool.Read
	}
	return tool.Write
}

// Maker says who made a file.
type Maker int

// The makers.
const (
	Somebody Maker = iota // not the sandbox
	EarlierCommand
	ThisCommand
)

// Use is one operation on one file.
type Use struct {
	Op Op
	// Path is absolute and clean, and leads through no symbolic link.
	Path string
	// Dir and Link say that the file is, or is to be, a folder or a symbolic link.
	Dir, Link bool
	// Private says that not every user may read it.
	Private bool
	// Maker is who made the file, or for Create its folder.
	Maker Maker
	// From is set if the file comes to Path by a move, and is where it is now.
	From string
	// Metadata says that a Modify leaves the content as it is.
	Metadata bool
}

// Class is the kind of permission that a use takes.
type Class int

// The classes.
const (
	Free       Class = iota
	Index            // git's index: free, once undo has a copy
	Output           // build output that may be somebody's only copy: free, once undo has one
	Edit             // a change to the project
	History          // a change to git's refs, objects or other state
	Protected        // a change to settings that decide what runs later
	Secret           // a file with keys or passwords
	Outside          // anything else beyond the project
	Incidental       // outside, and done in passing by programs that work without it: not worth a question
	Restricted       // covered by a deny or an ask rule
)

// Rules are what the permission engine knows of single files.
type Rules interface {
	Restricted(kind tool.EffectKind, path string) bool
	Secret(path string) bool
	Protected(path string) string
}

// Policy classifies the uses of one command. It is safe for concurrent use.
type Policy struct {
	*Areas
	rules Rules
	// outputs has one for each of the project's roots.
	outputs map[string]*output
}

// New returns the policy for a command.
func New(areas *Areas, rules Rules) *Policy {
	p := &Policy{Areas: areas, rules: rules, outputs: map[string]*output{}}
	for _, root := range areas.roots() {
		p.outputs[root] = &output{root: root, environ: areas.Environ}
	}
	return p
}

// Classify says which permission a use takes.
func (p *Policy) Classify(use Use) Class {
	if p.rules.Restricted(use.Op.Effect(), use.Path) {
		return Restricted
	}
	area := p.find(use.Path)
	if use.Op == Read {
		return p.classifyRead(use, area)
	}
	return p.classifyChange(use, area)
}

// AfterMove returns what the removal of a file would be sure to need after a move to path. A name that is
// free to make, as an ignored one is, need not be free to change once somebody's file has it.
func (p *Policy) AfterMove(removal Use, path string) []Need {
	removal.Path = path
	class := p.Classify(removal)
	if class == Free || !p.InProject(path) || isMark(path) {
		return nil
	}
	return Strict([]Need{{Use: removal, Class: class}})
}

func (p *Policy) classifyRead(use Use, area area) Class {
	if p.gitSettings[use.Path] && holdsGitLogin(use.Path) {
		return Secret
	}
	switch area.kind {
	case scratch, cache, cacheFile:
		return Free
	case gitDir:
		if gitconfig.IsLocal(use.Path) && p.isSecret(use) {
			return Secret
		}
		return Free
	case system:
		if use.Private && area.path != installed {
			return Secret
		}
		if hasWord(configured, area.path) && (inPrivateFolder(use.Path, area.path) || p.isSecret(use)) {
			return Secret
		}
		return Free
	case settings:
		if !use.Dir && !p.gitSettings[use.Path] && holdsLogin(use.Path) {
			return Secret
		}
		return Free
	case incidental:
		return Incidental
	case sharedTemp:
		if use.Maker != Somebody || use.Path == area.path {
			return Free
		}
	}
	if p.isSecret(use) {
		return Secret
	}
	if area.kind == project || area.kind == readable || p.aboveProject(use) || use.Dir && use.Maker != Somebody {
		return Free
	}
	// Before it makes its cache, pip opens the folder that is to hold it.
	if use.Dir && use.Path != p.Home && within(p.Home, use.Path) && leadsTo(use.Path, p.caches) {
		return Free
	}
	return Outside
}

// inPrivateFolder reports whether not every user may enter one of the folders between top and a file.
func inPrivateFolder(path, top string) bool {
	for dir := filepath.Dir(path); len(dir) > len(top); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && info.Mode()&0o001 == 0 {
			return true
		}
	}
	return false
}

// isSecret lets a command read back what it has just written. A later one may not, since the user may
// have filled the file in.
func (p *Policy) isSecret(use Use) bool {
	if use.Dir || use.Maker == ThisCommand && use.Op != Create || filepath.Base(use.Path) == "go.env" {
		return false
	}
	return p.rules.Secret(use.Path)
}

// aboveProject reports whether a read is one of those with which tools search upwards for their settings.
func (p *Policy) aboveProject(use Use) bool {
	dir := use.Path
	if !use.Dir {
		if !hasWord(searchedUpwards, filepath.Base(dir)) {
			return false
		}
		dir = filepath.Dir(dir)
	}
	return within(dir, p.Root)
}

func (p *Policy) classifyChange(use Use, area area) Class {
	switch area.kind {
	case project:
		return p.classifyInProject(use, p.outputs[area.path])
	case gitDir:
		rel, _ := paths.Inside(p.common, use.Path)
		return p.classifyInGit(use, rel)
	case scratch:
		if use.Path != area.path || use.Dir && use.Op != Remove {
			return Free
		}
	case cache:
		// The folder itself may come and go, but no link may take its place.
		if use.Path != area.path || use.Dir {
			return Free
		}
	case cacheFile:
		if !use.Dir && !use.Link {
			return Free
		}
	case sharedTemp:
		if p.Build && use.Path != area.path && ownsInTemp(use, area.path) {
			return Free
		}
	case incidental:
		return Incidental
	}
	switch {
	case strings.Contains(use.Path+"/", "/__pycache__/"): // Python tries this beside each module that it imports
		return Incidental
	case use.Op != Create || !use.Dir:
	case leadsTo(use.Path, p.writable):
		return Free
	case leadsTo(use.Path, p.incidentals):
		return Incidental
	}
	return Outside
}

// ownsInTemp reports whether a change in a shared temporary folder is to a new file or to the sandbox's own.
func ownsInTemp(use Use, temp string) bool {
	if filepath.Dir(use.Path) != temp {
		return use.Maker != Somebody
	}
	// Programs that search upwards would find these from any other folder there.
	name := strings.ToLower(filepath.Base(use.Path))
	if hasWord(".git .kcode .claude .mcp.json", name) {
		return false
	}
	return use.Op == Create || use.Maker != Somebody
}

func (p *Policy) classifyInProject(use Use, output *output) Class {
	rel, _ := paths.Inside(output.root, use.Path)
	if rel == "." && use.Op == Remove {
		return Protected
	}
	if armsRepository(use, rel) {
		return Protected
	}
	if p.Build && p.isOutput(use, output, rel) {
		return output.classify(use, rel)
	}
	if inGit, ok := belowGit(rel); ok {
		return p.classifyInGit(use, inGit)
	}
	if p.rules.Protected(use.Path) != "" {
		return Protected
	}
	if marksUsersFolder(use) && output.ignores(filepath.Dir(use.Path), true) {
		return Protected
	}
	switch secret := p.isSecret(use); {
	case secret && use.Op != Create:
		return Secret
	case secret || !p.Build || !output.loose(use):
		return Edit
	case use.Op == Create || isDisposable(use):
		return Free
	}
	return Output // the user may have edited it since a command made it
}

// isOutput reports whether a use is of a file in a folder that builds own. Protected names do not count
// below such a folder, since packages ship them and builds clone repositories. But the folder may lie
// in a protected one, and a link of the project's may lead into it.
func (p *Policy) isOutput(use Use, output *output, rel string) bool {
	folder, below, ok := output.folderOf(use, rel)
	if !ok || use.Op != Create && p.isSecret(use) {
		return false
	}
	name := p.rules.Protected(use.Path)
	if name == "" {
		return true
	}
	return p.rules.Protected(folder) == "" && slices.Contains(strings.Split(strings.ToLower(below), "/"), name)
}

// within reports whether path is dir or lies below it.
func within(dir, path string) bool {
	_, inside := paths.Inside(dir, path)
	return inside
}

// hasWord reports whether a list of words holds one. Tables are such lists, so that they cost nothing at start-up.
func hasWord(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}
