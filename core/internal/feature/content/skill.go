package content

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
)

// skills finds the folders that hold a SKILL.md, also where they are grouped in further folders.
func (l *loader) skills(dir string, depth int) {
	const deepest = 3
	if _, ok := l.enter(dir); !ok {
		return
	}
	children := l.children(dir)
	i := slices.IndexFunc(children, func(path string) bool { return strings.EqualFold(filepath.Base(path), "SKILL.md") })
	if i >= 0 && depth > 0 {
		l.document(children[i], l.skill)
		return
	}
	for _, child := range children {
		if depth < deepest && isDir(child) {
			l.skills(child, depth+1)
		}
	}
}

func (l *loader) skill(path string, d document) error {
	const longestDescription = 1024
	folder := filepath.Base(filepath.Dir(path))
	name, description := cmp.Or(d.text("name"), folder), plain.Clip(d.text("description"), longestDescription)
	if description == "" {
		return errors.New("it has no description; add one to its front matter that says when to use the skill")
	}
	if name != folder || !wellNamed(name) {
		l.remark(path, "the name %q should be that of its folder, in lower-case letters, digits and single hyphens", name)
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil || !l.claim("skill", name, path) {
		return err
	}
	if !d.is("disablemodelinvocation", "true") {
		body := func() (string, error) { return d.body, nil }
		l.ext.Skills = append(l.ext.Skills, core.Skill{Name: name, Description: description, Dir: dir, Body: body})
	}
	if !d.is("userinvocable", "false") {
		t := l.template(path, d)
		t.footer = "(Paths above are relative to " + dir + ")"
		l.ext.Commands = append(l.ext.Commands, core.Command{
			Name: commandName(name), Description: description, Hint: d.text("argumenthint"), Replaceable: true, Run: t.run,
		})
	}
	return nil
}

func wellNamed(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-"
	return len(name) <= 64 && strings.Trim(name, allowed) == "" && !slices.Contains(strings.Split(name, "-"), "")
}
