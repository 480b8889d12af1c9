package content

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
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
	var edits []udiff.Edit
	for _, p := range found {
		if quoted, isPlace := quoteAt(script, p.start, p.values); isPlace {
			edits = append(edits, udiff.Edit{Start: p.start, End: p.end, New: quoted})
		}
	}
	filled, err := udiff.Apply(command, append(edits, longerDelimiters(script, command, edits)...))
	if err != nil {
		return command
	}
	return filled
}

// longerDelimiters returns the edits that keep a value from ending a here-document, in which a line cannot be quoted.
// The delimiter of each that has a place gains a digest of the values, which none of them can hold.
func longerDelimiters(script *syntax.File, command string, places []udiff.Edit) (edits []udiff.Edit) {
	digest := sha256.Sum256(fmt.Append(nil, command, places))
	insert := func(offset uint) {
		edits = append(edits, udiff.Edit{Start: int(offset), End: int(offset), New: fmt.Sprintf("_%x", digest[:8])})
	}
	syntax.Walk(script, func(node syntax.Node) bool {
		r, ok := node.(*syntax.Redirect)
		if !ok || r.Hdoc == nil || !slices.ContainsFunc(places, func(p udiff.Edit) bool { return holds(r.Hdoc, p.Start) }) {
			return true
		}
		if _, bare := r.Word.Parts[len(r.Word.Parts)-1].(*syntax.Lit); bare {
			insert(r.Word.End().Offset())
		} else {
			insert(r.Word.End().Offset() - 1) // before the closing quote
		}
		insert(r.Hdoc.End().Offset()) // which is the end of the closing line
		return true
	})
	return edits
}

func holds(n syntax.Node, offset int) bool {
	return int(n.Pos().Offset()) <= offset && offset < int(n.End().Offset())
}

// quoteAt returns values as they must be written at an offset of a script. It reports false where the offset
// is within a variable's name, as in $$1, since the value would then be read with the dollar sign before it.
func quoteAt(script *syntax.File, offset int, values []string) (quoted string, isPlace bool) {
	var words []string
	for _, value := range values {
		words = append(words, "'"+inSingleQuotes(value)+"'")
	}
	bare, text := strings.Join(words, " "), strings.Join(values, " ")
	quoted, isPlace = bare, true
	backquotes, computed := 0, false
	// The innermost node comes last. A here-document lies outside its statement, so no branch is passed over.
	syntax.Walk(script, func(node syntax.Node) bool {
		if r, ok := node.(*syntax.Redirect); ok && r.Hdoc != nil && holds(r.Hdoc, offset) {
			quoted = text
			if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) { // else nothing in it is expanded
				quoted = escape(text, "$`")
			}
		}
		if node == nil || !holds(node, offset) {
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
		case *syntax.ParamExp:
			isPlace = isPlace && (n.Param == nil || !holds(n.Param, offset))
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.LetClause:
			computed = true
		case *syntax.CmdSubst:
			quoted, computed = bare, false
			if n.Backquotes {
				backquotes++
			}
		}
		return true
	})
	if computed { // No quotes hold in arithmetic, so only a number goes in. A question mark makes the shell fail.
		quoted = "?"
		if _, err := strconv.Atoi(text); err == nil {
			quoted = text
		}
	}
	for range backquotes {
		quoted = escape(quoted, "`")
	}
	return quoted, isPlace
}

func inSingleQuotes(text string) string { return strings.ReplaceAll(text, "'", `'\''`) }

// escape puts a backslash before each backslash, and each of the special characters.
func escape(text, special string) string {
	for _, c := range `\` + special {
		text = strings.ReplaceAll(text, string(c), `\`+string(c))
	}
	return text
}
