package readonly

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/wildcard"
)

// maxBraceWords is the most words that the braces of one word may stand for.
const maxBraceWords = 256

// argument is one word of a command, after quotes, "~" and braces have been dealt with.
type argument struct {
	// text is what the program gets, unless the word is a pattern that matches files.
	text    string
	pattern bool
	// matches holds every file that the pattern matches, and perhaps more. So where there are any,
	// it is not known how many arguments the word becomes.
	matches []string
}

// character is a byte of a word. One that was quoted has no meaning to the shell.
type character struct {
	b      byte
	quoted bool
}

type characters []character

func (cs characters) String() string {
	text := make([]byte, len(cs))
	for i, c := range cs {
		text[i] = c.b
	}
	return string(text)
}

// index returns the place of the first unquoted byte that is in set, or -1.
func (cs characters) index(set string) int {
	return slices.IndexFunc(cs, func(c character) bool { return !c.quoted && strings.IndexByte(set, c.b) >= 0 })
}

// emptyQuotes stands for "" and its like, which keep a word from being dropped or a "~" from being expanded.
const emptyQuotes = 0

func (cs characters) withoutEmptyQuotes() characters {
	return slices.DeleteFunc(slices.Clone(cs), func(c character) bool { return c.b == emptyQuotes })
}

var errExpansion = errors.New("it uses a variable or a substitution")

func unquote(word *syntax.Word) (cs characters, err error) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if hasBare(part.Value, "$`") {
				return nil, errExpansion
			}
			cs = appendUnescaped(cs, part.Value, false)
		case *syntax.SglQuoted:
			if part.Dollar {
				return nil, errExpansion
			}
			cs = append(cs, character{emptyQuotes, true})
			for i := range len(part.Value) {
				cs = append(cs, character{part.Value[i], true})
			}
		case *syntax.DblQuoted:
			if part.Dollar {
				return nil, errExpansion
			}
			cs = append(cs, character{emptyQuotes, true})
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return nil, errExpansion
				}
				cs = appendUnescaped(cs, lit.Value, true)
			}
		default:
			return nil, errExpansion
		}
	}
	return cs, nil
}

// hasBare reports whether text has a byte of set with no backslash before it.
func hasBare(text, set string) bool { return appendUnescaped(nil, text, false).index(set) >= 0 }

func appendUnescaped(cs characters, text string, inDoubleQuotes bool) characters {
	for i := 0; i < len(text); i++ {
		escapes := text[i] == '\\' && i+1 < len(text) && (!inDoubleQuotes || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0)
		if escapes {
			i++
		}
		if !escapes || text[i] != '\n' {
			cs = append(cs, character{text[i], escapes || inDoubleQuotes})
		}
	}
	return cs
}

// isTextWithNumber reports whether a word is "$?" or a sum of numbers, or double quotes that hold such things and plain text.
func isTextWithNumber(word *syntax.Word) bool {
	parts := word.Parts
	if quotes, ok := parts[0].(*syntax.DblQuoted); ok && len(parts) == 1 {
		parts = quotes.Parts
	} else if len(parts) > 1 {
		return false
	}
	found := false
	for _, part := range parts {
		if _, plain := part.(*syntax.Lit); plain {
			continue
		}
		if !expandsToNumber(part) {
			return false
		}
		found = true
	}
	return found
}

func expandsToNumber(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.ParamExp:
		return part.Short && part.Index == nil && part.Param != nil && part.Param.Value == "?"
	case *syntax.ArithmExp:
		return !part.Bracket && isSum(part.X)
	}
	return false
}

// isSum takes digits and operators only. A name would be evaluated, and with it any command in its value,
// and parentheses can make bash read the whole as a command.
func isSum(expression syntax.ArithmExpr) bool {
	switch e := expression.(type) {
	case *syntax.BinaryArithm:
		return isSum(e.X) && isSum(e.Y)
	case *syntax.Word:
		return e.Lit() != "" && strings.Trim(e.Lit(), "0123456789") == ""
	}
	return false
}

// expand returns the arguments that a word becomes in dir.
func (c *checker) expand(word *syntax.Word, dir string) ([]argument, error) {
	cs, err := unquote(word)
	if err != nil {
		return nil, err
	}
	words, err := expandBraces(cs)
	if err != nil {
		return nil, err
	}
	var args []argument
	for _, cs := range words {
		if len(cs) == 0 {
			continue
		}
		if cs, err = c.expandTilde(cs); err != nil {
			return nil, err
		}
		cs = cs.withoutEmptyQuotes()
		arg := argument{text: cs.String(), pattern: isPattern(cs)}
		if arg.pattern {
			if arg.matches, err = (invocation{c, dir, arg.text}).glob(cs); err != nil {
				return nil, err
			}
		}
		args = append(args, arg)
	}
	return args, nil
}

// expandBraces expands flat lists such as {a,b}. Braces with no comma, as in HEAD^{tree}, stay.
func expandBraces(cs characters) ([]characters, error) {
	if cs.index("{") < 0 || cs.index(",") < 0 && !strings.Contains(cs.String(), "..") {
		return []characters{cs}, nil
	}
	words := []characters{nil}
	for len(cs) > 0 {
		choices, rest, err := nextChoices(cs)
		if err != nil {
			return nil, err
		}
		var longer []characters
		for _, start := range words {
			for _, choice := range choices {
				longer = append(longer, slices.Concat(start, choice))
			}
		}
		if len(longer) > maxBraceWords {
			return nil, errors.New("its braces stand for too many words")
		}
		words, cs = longer, rest
	}
	return words, nil
}

// nextChoices returns the text before the first brace, or the choices of the list that cs starts with.
func nextChoices(cs characters) (choices []characters, rest characters, err error) {
	// These are git's, as in @{u}..HEAD. Bash leaves them alone if the word has no list.
	if cs.index(",") < 0 && !rangeInBraces(cs.String()) {
		return []characters{cs}, nil, nil
	}
	open := cs.index("{}")
	if open < 0 {
		return []characters{cs}, nil, nil
	}
	if open > 0 {
		return []characters{cs[:open]}, cs[open:], nil
	}
	end := cs[1:].index("{}") + 1
	if cs[0].b != '{' || cs[end].b != '}' || cs[1:end].index(",") < 0 {
		return nil, nil, errors.New("it has braces that are no flat list")
	}
	inside := cs[1:end]
	for comma := inside.index(","); comma >= 0; comma = inside.index(",") {
		choices = append(choices, inside[:comma])
		inside = inside[comma+1:]
	}
	return append(choices, inside), cs[end+1:], nil
}

func rangeInBraces(text string) bool {
	open, end := strings.Index(text, "{"), strings.LastIndex(text, "}")
	return open >= 0 && end > open && strings.Contains(text[open:end], "..")
}

func (c *checker) expandTilde(cs characters) (characters, error) {
	for i, ch := range cs {
		if ch != (character{b: '~'}) {
			continue
		}
		// Bash also expands it after the = and each : of what looks like an assignment.
		if i > 0 && (cs[i-1].b == '=' || cs[i-1].b == ':') || i == 0 && len(cs) > 1 && cs[1] != (character{b: '/'}) {
			return nil, errors.New("it has a ~ that may stand for another folder")
		}
	}
	if cs[0] != (character{b: '~'}) {
		return cs, nil
	}
	home := cmp.Or(c.getenv("HOME"), c.Home)
	var expanded characters
	for i := range len(home) {
		expanded = append(expanded, character{home[i], true})
	}
	return append(expanded, cs[1:]...), nil
}

func isPattern(cs characters) bool {
	open := cs.index("[")
	return cs.index("*?") >= 0 || open >= 0 && strings.Contains(cs[open:].String(), "]")
}

// glob returns the names that a pattern may match. Each folder that it lists must be free to read.
func (run invocation) glob(cs characters) ([]string, error) {
	if run.getenv("BASHOPTS")+run.getenv("GLOBIGNORE") != "" {
		return nil, errors.New("the environment changes what file patterns match")
	}
	found := []string{""}
	for len(cs) > 0 {
		end := slices.IndexFunc(cs, func(c character) bool { return c.b == '/' })
		if end < 0 {
			end = len(cs)
		}
		var next []string
		for _, start := range found {
			names, err := run.globNames(start, cs[:end])
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				next = append(next, start+name+cs[end:min(end+1, len(cs))].String())
			}
		}
		found, cs = next, cs[min(end+1, len(cs)):]
	}
	return slices.DeleteFunc(found, func(name string) bool {
		_, err := os.Lstat(paths.Abs(run.dir, "", name))
		return err != nil
	}), nil
}

// globNames returns the names in a folder that one part of a pattern may match.
func (run invocation) globNames(folder string, part characters) (names []string, err error) {
	if part.index("*?[") < 0 {
		return []string{part.String()}, nil
	}
	dir := run.resolve(folder + ".")
	if !isDir(dir) {
		return nil, nil
	}
	if err := run.read(dir); err != nil {
		return nil, err
	}
	// What "?" and brackets match depends on the locale, so they are taken to match anything.
	var loose strings.Builder
	for _, c := range part {
		if !c.quoted && c.b == '[' {
			loose.WriteByte('*')
			break
		}
		if !c.quoted && c.b == '?' || c.b == '\\' { // a backslash would escape the star after it
			c.b = '*'
		}
		loose.WriteByte(c.b)
	}
	entries, _ := os.ReadDir(dir) // bash finds nothing there either
	candidates := []string{".", ".."}
	for _, entry := range entries {
		candidates = append(candidates, entry.Name())
	}
	if err := run.spend(len(entries)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(candidates, func(name string) bool {
		return name[0] == '.' && part[0].b != '.' || !wildcard.Match(loose.String(), name)
	}), nil
}
