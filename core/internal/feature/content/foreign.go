package content

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/plugin/foreign"
)

// This file has what differs in a plugin that was written for another agent.

// foreignParts reads the files and folders that the plugin names.
func (l *loader) foreignParts(dir string) {
	p := l.plugin.Foreign
	l.noteChildren(dir, p.Entries)
	for _, part := range []struct {
		paths []string
		add   func(string, document) error
	}{{p.Commands, l.command}, {p.Agents, l.agent}, {p.Styles, l.style}} {
		for _, name := range part.paths {
			if path := filepath.Join(dir, name); l.isDir(path) {
				l.documents(path, part.add)
			} else {
				l.document(path, part.add)
			}
		}
	}
	for _, name := range p.Skills {
		if path := filepath.Join(dir, name); l.isDir(path) {
			l.skills(path, 1) // it may be one skill's folder
		} else {
			l.document(path, l.skill)
		}
	}
}

// parse goes on without front matter that is not YAML where Claude Code does. An agent then has all tools, so
// one that seems to limit them is still refused.
func (l *loader) parse(path, text string) (document, error) {
	d, err := parseDocument(text)
	if err == nil || l.plugin.Foreign == nil {
		return d, err
	}
	matter, body, closed := strings.Cut(text, "\n---\n")
	if !closed {
		return d, err
	}
	d = document{fields: map[string]any{}, body: strings.TrimSpace(body)}
	plainKeys := []string{"name", "description", "disablemodelinvocation", "userinvocable", "isolation"}
	for line := range strings.Lines(matter) {
		key, value, _ := strings.Cut(line, ":")
		key, value = fold(key), strings.Trim(value, " \t\n\"'")
		isLimit := key == "tools" || key == "disallowedtools"
		if isLimit && (value == "" || strings.ContainsAny(value, "{|>")) {
			return d, err
		}
		if isLimit {
			d.fields[key] = strings.NewReplacer("[", "", "]", "", `"`, "", "'", "").Replace(value)
		} else if key == "maxturns" {
			l.problems = append(l.problems, Unused{path, "maxTurns"})
		} else if slices.Contains([]string{"hooks", "context"}, key) {
			l.problems = append(l.problems, Unused{path, key})
		} else if slices.Contains(plainKeys, key) && d.fields[key] == nil {
			d.fields[key] = value
		}
	}
	l.remark(path, "its front matter is not YAML, so only its name, description and lists of tools are read")
	return d, nil
}

// Unused is a [Remark] about a key of the front matter that kcode does not honour.
type Unused struct{ Path, Key string }

func (u Unused) Error() string { return u.Path + ": kcode does not use its " + u.Key }
func (u Unused) Unwrap() error { return Remark(u.Error()) }

// MayGuard reports whether the key may be there to hold the model back.
func (u Unused) MayGuard() bool {
	return slices.Contains([]string{"hooks", "context", "isolation", "maxTurns"}, u.Key)
}

func (l *loader) noteUnused(path string, d document, keys ...string) {
	for _, key := range keys {
		if d.fields[fold(key)] != nil {
			l.problems = append(l.problems, Unused{path, key})
		}
	}
}

// firstParagraph returns the first that is no heading, on one line.
func (d document) firstParagraph() string {
	for paragraph := range strings.SplitSeq(d.body, "\n\n") {
		if !strings.HasPrefix(paragraph, "#") || strings.Contains(paragraph, "\n") {
			return strings.Join(strings.Fields(strings.TrimLeft(paragraph, "#")), " ")
		}
	}
	return d.summary()
}

func (l *loader) isGeminiCommand(path string) bool {
	p := l.plugin.Foreign
	return p != nil && strings.EqualFold(filepath.Ext(path), ".toml") &&
		(p.Format == foreign.Gemini || strings.HasPrefix(path, filepath.Join(l.within, "commands")))
}

// geminiCommand reads commands/git/commit.toml as /git:commit.
func (l *loader) geminiCommand(path string) {
	resolved, ok := l.enter(path)
	if !ok {
		return
	}
	description, body, err := readGeminiCommand(resolved)
	if err != nil {
		l.fail(path, err)
		return
	}
	name := strings.TrimPrefix(strings.TrimSuffix(path, filepath.Ext(path)), filepath.Join(l.within, "commands")+string(filepath.Separator))
	name = commandName(strings.ReplaceAll(filepath.ToSlash(name), "/", ":"))
	d := document{map[string]any{"description": description}, body}
	if l.claim("command", name, path) {
		command := core.Command{Name: name, Description: d.summary(), Replaceable: true, Run: l.template(path, d).run}
		l.ext.Commands = append(l.ext.Commands, command)
	}
}

func readGeminiCommand(path string) (description, body string, err error) {
	text, err := prompt.ReadText(path)
	if err != nil {
		return "", "", err
	}
	file, err := tomlfile.Parse(filepath.Base(path), []byte(text))
	if err != nil {
		return "", "", err
	}
	description, _ = file.Root["description"].(string)
	body, _ = file.Root["prompt"].(string)
	if strings.TrimSpace(body) == "" {
		return "", "", errors.New(`it has no prompt; add prompt = "..."`)
	}
	return description, fromGemini(strings.TrimSpace(body)), nil
}

// fromGemini rewrites {{args}}, !{command} and @{file} as a Markdown command has them.
func fromGemini(text string) string {
	text = strings.ReplaceAll(text, "{{args}}", "$ARGUMENTS")
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if !strings.HasPrefix(text[i:], "!{") && !strings.HasPrefix(text[i:], "@{") {
			out.WriteByte(text[i])
			continue
		}
		end := closingBrace(text, i+1)
		if end < 0 {
			return out.String() + text[i:]
		}
		switch inner := strings.TrimSpace(text[i+2 : end]); {
		case text[i] == '@':
			out.WriteString("@" + inner)
		case strings.ContainsAny(inner, "`\n"):
			out.WriteString("\n```!\n" + inner + "\n```\n")
		default:
			out.WriteString("!`" + inner + "`")
		}
		i = end
	}
	return out.String()
}

// closingBrace returns the offset of the brace that closes the one at open, or -1.
func closingBrace(text string, open int) int {
	depth := 0
	for i := open; i < len(text); i++ {
		depth += strings.Count(text[i:i+1], "{") - strings.Count(text[i:i+1], "}")
		if depth == 0 {
			return i
		}
	}
	return -1
}
