package content

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var places = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$ARGUMENTS\[\d{1,3}\]|\$ARGUMENTS|\$\{@:\d{1,3}\}|\$@|\$\d{1,3}\b|\$\{[\w./-]+\}|\$[A-Za-z_]\w*`)
})

// arguments is what fills the places of a text.
type arguments struct {
	typed string
	// names are those of the first words, as in $issue.
	names []string
	// variable, if set, gives the value of a ${NAME}.
	variable func(name string) (value string, defined bool)
	// noLists leaves $@ and ${@:2} alone, and fencesAreSamples a !`command` in a code block.
	noLists, fencesAreSamples bool

	words []string
	// first is the number of the first word.
	first int
	used  bool
}

// expand fills a text's places in one pass, so that nothing in the arguments is read as a place.
// Arguments that have no place are appended. shell gives the text for each command.
func (a arguments) expand(body string, shell func(command string) string) string {
	a.words, a.first = words(a.typed), 1
	if strings.Contains(body, "$0") {
		a.first = 0
	}
	var text strings.Builder
	done := 0
	for _, command := range inlineCommands(body, a.fencesAreSamples) {
		text.WriteString(a.inProse(body[done:command.start]))
		text.WriteString(shell(a.inShell(command.text)))
		done = command.end
	}
	text.WriteString(a.inProse(body[done:]))
	if !a.used && a.typed != "" {
		text.WriteString("\n\n" + a.typed)
	}
	return text.String()
}

// values returns the words that a place stands for. It reports false for what must stay as it is written.
func (a *arguments) values(place string) (values []string, isPlace bool) {
	n, _ := strconv.Atoi(strings.TrimFunc(place, func(r rune) bool { return !unicode.IsDigit(r) }))
	from, to, numbered := 0, len(a.words), false
	switch name := place[1:]; {
	case name == "ARGUMENTS" || name == "@" && !a.noLists:
	case strings.HasPrefix(name, "ARGUMENTS["):
		from, to = n, n+1
	case strings.HasPrefix(name, "{@:") && !a.noLists:
		from = max(n-1, 0)
	case name[0] == '{' && a.variable != nil:
		value, defined := a.variable(strings.Trim(name, "{}"))
		return []string{value}, defined
	case slices.Contains(a.names, name):
		from = slices.Index(a.names, name)
		to = from + 1
	case unicode.IsDigit(rune(name[0])):
		from, to, numbered = max(n-a.first, 0), n-a.first+1, true
	default:
		return nil, false
	}
	values = a.words[min(from, len(a.words)):min(max(from, to), len(a.words))]
	a.used = a.used || len(values) > 0
	// Prose and code samples hold such things as $5 and awk's $1, so a number with no word is no place.
	return values, len(values) > 0 || !numbered
}

func (a *arguments) inProse(text string) string {
	return places().ReplaceAllStringFunc(text, func(place string) string {
		if place == "$ARGUMENTS" {
			a.used = true
			return a.typed
		}
		if values, isPlace := a.values(place); isPlace {
			return strings.Join(values, " ")
		}
		return place
	})
}

// words splits text as a shell does, but for what prose and paths need: an apostrophe within a word, a
// quote that is not closed, and a backslash before anything but a space or a quote are letters.
func words(text string) []string {
	var found []string
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var word strings.Builder
		for text != "" {
			r, size := utf8.DecodeRuneInString(text)
			if unicode.IsSpace(r) {
				break
			}
			piece, rest := text[:size], text[size:]
			if r == '\\' && rest != "" && strings.ContainsAny(rest[:1], ` "'`) {
				piece, rest = rest[:1], rest[1:]
			} else if r == '"' || r == '\'' && (word.Len() == 0 || strings.HasSuffix(word.String(), "=")) {
				if phrase, after, closed := cutPhrase(rest, piece); closed {
					piece, rest = phrase, after
				}
			}
			word.WriteString(piece)
			text = rest
		}
		found = append(found, word.String())
	}
	return found
}

// cutPhrase cuts text at its closing quote. Between double quotes, \" is one more.
func cutPhrase(text, quote string) (phrase, rest string, closed bool) {
	for {
		var piece string
		piece, text, closed = strings.Cut(text, quote)
		if !closed || quote == "'" || !strings.HasSuffix(piece, `\`) || !strings.Contains(text, quote) {
			return phrase + piece, text, closed
		}
		phrase += piece[:len(piece)-1] + quote
	}
}
