package content

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

var places = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$ARGUMENTS\[\d{1,3}\]|\$ARGUMENTS|\$\{@:\d{1,3}\}|\$@|\$\d{1,3}\b`)
})

// expand fills a command's places in one pass, so that nothing in the arguments is read as a place.
// Arguments that have no place are appended. shell gives the text for each !`command`.
func expand(body, typed string, shell func(command string) string) string {
	a := arguments{typed: typed, words: words(typed), first: 1}
	if strings.Contains(body, "$0") {
		a.first = 0
	}
	var text strings.Builder
	done := 0
	for _, command := range inlineCommands(body) {
		text.WriteString(a.inProse(body[done:command.start]))
		text.WriteString(shell(a.inShell(body[command.start+len("!`") : command.end-len("`")])))
		done = command.end
	}
	text.WriteString(a.inProse(body[done:]))
	if !a.used && typed != "" {
		text.WriteString("\n\n" + typed)
	}
	return text.String()
}

type arguments struct {
	typed string
	words []string
	// first is the number of the first word.
	first int
	used  bool
}

// values returns the words that a place stands for, and whether it is a plain number such as $1.
func (a *arguments) values(place string) (values []string, numbered bool) {
	n, _ := strconv.Atoi(strings.TrimFunc(place, func(r rune) bool { return !unicode.IsDigit(r) }))
	from, to := 0, len(a.words)
	switch {
	case strings.HasPrefix(place, "$ARGUMENTS["):
		from, to = n, n+1
	case strings.HasPrefix(place, "${@:"):
		from = max(n-1, 0)
	case place != "$@" && place != "$ARGUMENTS":
		from, to, numbered = max(n-a.first, 0), n-a.first+1, true
	}
	values = a.words[min(from, len(a.words)):min(max(from, to), len(a.words))]
	a.used = a.used || len(values) > 0
	return values, numbered
}

func (a *arguments) inProse(text string) string {
	return places().ReplaceAllStringFunc(text, func(place string) string {
		if place == "$ARGUMENTS" {
			a.used = true
			return a.typed
		}
		// Prose and code samples hold such things as $5 and $1, so a number with no word stays as it is.
		if values, numbered := a.values(place); len(values) > 0 || !numbered {
			return strings.Join(values, " ")
		}
		return place
	})
}

// inShell fills the places of a shell command so that each value stays text, whatever quotes it stands in.
func (a *arguments) inShell(command string) string {
	var out strings.Builder
	done := 0
	for _, at := range places().FindAllStringIndex(command, -1) {
		values, numbered := a.values(command[at[0]:at[1]])
		if len(values) == 0 && numbered { // the shell makes nothing of it, and awk a field
			continue
		}
		out.WriteString(command[done:at[0]])
		done = at[1]
		quote, separator := openQuote(out.String()), " "
		if quote != "" {
			separator = "' '"
		}
		out.WriteString(quote)
		for i, value := range values {
			if i > 0 {
				out.WriteString(separator)
			}
			out.WriteString("'" + strings.ReplaceAll(value, "'", `'\''`) + "'")
		}
		out.WriteString(quote)
	}
	return out.String() + command[done:]
}

// openQuote returns the quote that is open at the end of shell text, or "".
func openQuote(text string) string {
	quote := ""
	for i := 0; i < len(text); i++ {
		switch c := text[i : i+1]; {
		case c == `\` && quote != "'":
			i++
		case c == quote:
			quote = ""
		case quote == "" && (c == "'" || c == `"`):
			quote = c
		}
	}
	return quote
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
