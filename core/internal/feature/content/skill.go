package content

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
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
		if depth < deepest && l.isDir(child) {
			l.skills(child, depth+1)
		}
	}
}

func (l *loader) skill(path string, d document) error {
	const longestDescription = 1024
	folder := filepath.Base(filepath.Dir(path))
	if l.plugin.Name != "" && filepath.Dir(path) == l.within {
		folder = l.plugin.Name
	}
	name, description := cmp.Or(d.text("name"), folder), d.text("description")
	if l.plugin.Foreign != nil && description == "" {
		description = d.firstParagraph()
	}
	description = plain.Clip(strings.TrimSpace(description+" "+d.text("whentouse")), longestDescription)
	if description == "" {
		return errors.New("it has no description; add one to its front matter that says when to use the skill")
	}
	if l.plugin.Foreign == nil && (name != folder || !wellNamed(name)) {
		l.remark(path, "the name %q should be that of its folder, in lower-case letters, digits and single hyphens", name)
	}
	disallow, err := d.list("disallowedtools")
	if err != nil {
		return err
	}
	dir, err := l.resolve(filepath.Dir(path))
	if err != nil || !l.claim("skill", name, path) {
		return err
	}
	t := l.template(path, d)
	t.skillDir, t.disallow = dir, disallow
	var aliases []string
	if !strings.EqualFold(commandName(name), folder) {
		aliases = []string{commandName(folder)}
	}
	if !d.is("disablemodelinvocation", "true") {
		body := func() (string, error) { return d.body, nil }
		l.ext.Skills = append(l.ext.Skills, core.Skill{
			Name: name, Aliases: aliases, Description: description, Dir: dir, Body: body, Expand: t.forModel, Disallow: disallow,
		})
	}
	if d.is("userinvocable", "false") {
		return nil
	}
	command := core.Command{Name: commandName(name), Description: description, Hint: d.text("argumenthint"), Replaceable: true, Run: t.run}
	l.ext.Commands = append(l.ext.Commands, command)
	if aliases != nil && l.plugin.Foreign != nil {
		command.Name = aliases[0]
		l.ext.Commands = append(l.ext.Commands, command)
	}
	return nil
}

// qualifyOwnSkills makes a skill that a plugin's agent names the plugin's own, whoever has its short name.
func (l *loader) qualifyOwnSkills() {
	for _, a := range l.ext.Agents {
		for i, name := range a.Skills {
			if l.plugin.Name != "" && l.isTaken("skill", name) {
				a.Skills[i] = l.plugin.Name + ":" + name
			}
		}
	}
}

func wellNamed(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-"
	return len(name) <= 64 && strings.Trim(name, allowed) == "" && !slices.Contains(strings.Split(name, "-"), "")
}
