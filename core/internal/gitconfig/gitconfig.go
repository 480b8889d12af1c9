// Package gitconfig reads git's configuration files, for callers that cannot afford a process to ask git.
// It follows no include, and does not join a value that goes on over several lines.
package gitconfig

import (
	"iter"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// Settings yields each key of a file with its value, in order. A key is SECTION.NAME in lower case, with
// a * between the two where the section has a subsection, as in includeif.*.path.
func Settings(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		section := ""
		for line := range strings.Lines(textfile.TrimBOM(text)) {
			if header, opens := strings.CutPrefix(strings.TrimSpace(line), "["); opens {
				section, line = cutHeader(header)
			}
			name, value, assigns := strings.Cut(line, "=")
			name = strings.TrimSpace(name)
			if assigns && !strings.ContainsAny(name, "#;") && !yield(strings.ToLower(section+"."+name), unquote(value)) {
				return
			}
		}
	}
}

// Last returns the value that a file gives a key, which is spelled as [Settings] does.
func Last(text, key string) (value string, found bool) {
	for name, setting := range Settings(text) {
		if name == key {
			value, found = setting, true
		}
	}
	return value, found
}

// IsSettings reports whether a text is plainly git's settings, and not another program's in a like format.
func IsSettings(text string) (plainly bool) {
	own := strings.Fields("user http url credential commit gpg alias safe include includeif push pull diff merge")
	for key := range Settings(text) {
		section, _, _ := strings.Cut(key, ".")
		if section == "" || strings.ContainsAny(key, "_ ") {
			return false
		}
		plainly = plainly || slices.Contains(own, section) || key == "core.sshcommand"
	}
	return plainly
}

// cutHeader splits what follows a [ into the section and the rest of the line.
func cutHeader(header string) (section, rest string) {
	section, rest, _ = strings.Cut(header, "]")
	if name, _, hasSubsection := strings.Cut(section, `"`); hasSubsection {
		_, rest, _ = strings.Cut(header, `"]`) // a subsection may hold a ]
		section = strings.TrimSpace(name) + ".*"
	}
	return section, rest
}

// unquote removes a value's quotes, escapes and comment.
func unquote(value string) string {
	var out strings.Builder
	for i, quoted := 0, false; i < len(value) && (quoted || value[i] != '#' && value[i] != ';'); i++ {
		if value[i] == '"' {
			quoted = !quoted
			continue
		}
		if value[i] == '\\' && i+1 < len(value) {
			i++
		}
		out.WriteByte(value[i])
	}
	return strings.TrimSpace(out.String())
}
