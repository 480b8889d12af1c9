package content

import (
	"bytes"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommand bounds a command whose places are filled, since deep nesting would overflow the parser's stack.
const maxCommand = 32 << 10

// inShell fills the places of a shell command so that each value stays text, wherever it stands.
// In a command that does not parse that cannot be told, so it is left as it is written.
func (a *arguments) inShell(command string) string {
	type place struct {
		start, end int
		values     []string
	}
	var found []place
	masked := []byte(command) // not every place is valid shell
	for _, at := range places().FindAllStringIndex(command, -1) {
		before := command[:at[0]]
		if backslashes := len(before) - len(strings.TrimRight(before, `\`)); backslashes%2 == 1 {
			continue
		}
		if values, isPlace := a.values(command[at[0]:at[1]]); isPlace {
			found = append(found, place{at[0], at[1], values})
			copy(masked[at[0]:], strings.Repeat("x", at[1]-at[0]))
		}
	}
	if len(found) == 0 || len(command) > maxCommand {
		return command
	}
	script, err := syntax.NewParser(syntax.KeepComments(true)).Parse(bytes.NewReader(masked), "")
	if err != nil {
		return command
	}
	var out strings.Builder
	done := 0
	for _, p := range found {
		out.WriteString(command[done:p.start] + quoteAt(script, uint(p.start), p.values))
		done = p.end
	}
	return out.String() + command[done:]
}

// quoteAt returns values as they must be written at an offset of a script.
func quoteAt(script *syntax.File, offset uint, values []string) string {
	var words []string
	for _, value := range values {
		words = append(words, "'"+inSingleQuotes(value)+"'")
	}
	bare, text := strings.Join(words, " "), strings.Join(values, " ")
	holds := func(n syntax.Node) bool { return n.Pos().Offset() <= offset && offset < n.End().Offset() }
	quoted, backquotes := bare, 0
	// The innermost node comes last. A here-document lies outside its statement, so no branch is passed over.
	syntax.Walk(script, func(node syntax.Node) bool {
		if r, ok := node.(*syntax.Redirect); ok && r.Hdoc != nil && holds(r.Hdoc) {
			quoted = text
			if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) { // else nothing in it is expanded
				quoted = escape(text, "$`")
			}
		}
		if node == nil || !holds(node) {
			return true
		}
		switch n := node.(type) {
		case *syntax.Comment:
			quoted = ""
		case *syntax.SglQuoted:
			quoted = inSingleQuotes(text)
			if n.Dollar {
				quoted = escape(text, "'")
			}
		case *syntax.DblQuoted:
			quoted = escape(text, "$`\"")
		case *syntax.CmdSubst:
			quoted = bare
			if n.Backquotes {
				backquotes++
			}
		}
		return true
	})
	for range backquotes {
		quoted = escape(quoted, "`")
	}
	return quoted
}

func inSingleQuotes(text string) string { return strings.ReplaceAll(text, "'", `'\''`) }

// escape puts a backslash before each backslash, and each of the special characters.
func escape(text, special string) string {
	for _, c := range `\` + special {
		text = strings.ReplaceAll(text, string(c), `\`+string(c))
	}
	return text
}
