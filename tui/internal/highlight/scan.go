package highlight

import (
	"strings"
	"sync"
	"unicode/utf8"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

// trait is a rule that only some languages have.
type trait uint16

const (
	caseless      trait = 1 << iota // words match in any letter case
	capitalTypes                    // a word like Reader is a type
	dashedWords                     // a word may hold hyphens
	spacedMarks                     // a comment begins only after a space, and a quote not inside a word
	shortChars                      // an apostrophe that does not enclose one character is no quote
	directives                      // #include
	regexLiterals                   // /pattern/
	hereDocuments                   // <<EOF
	commands                        // the first word of a command is a function
	sections                        // [name] on a line of its own
)

// enclosure is a comment or a string.
type enclosure struct {
	// With no close, it ends with its line.
	open, close        string
	color              styled.Color
	escapes, manyLines bool
}

// language describes code that is made of words, numbers, comments and strings.
type language struct {
	// These four are lists, separated by spaces.
	names, keywords, types, constants string
	// The first enclosure that opens at a place is taken.
	enclosures []enclosure
	// variables and annotations are the characters that mark a word as one.
	variables, annotations string
	// keyEnds are the characters that make the word or string before them a key.
	keyEnds string
	traits  trait

	index sync.Once
	words map[string]styled.Color
}

func (l *language) lex(code string, emit func(int, styled.Color)) {
	l.index.Do(func() {
		l.words = map[string]styled.Color{}
		for color, list := range map[styled.Color]string{styled.Keyword: l.keywords, styled.Type: l.types, styled.Number: l.constants} {
			for word := range strings.FieldsSeq(list) {
				l.words[word] = color
			}
		}
	})
	s := scanner{language: l, code: code, last: '\n'}
	for s.at < len(code) {
		size, color := s.next()
		s.at += size
		emit(s.at, color)
	}
}

type scanner struct {
	*language
	code string
	at   int
	// last is the latest byte that was no space, tab or comment. It is '\n' where a statement begins.
	last byte
	// document is the word that ends the here-document which begins on the next line.
	document string
}

func (s *scanner) has(t trait) bool { return s.traits&t != 0 }

func (s *scanner) lastIn(set string) bool { return strings.IndexByte(set, s.last) >= 0 }

// next returns the size, which is never 0, and the colour of the part that begins here.
func (s *scanner) next() (int, styled.Color) {
	rest := s.code[s.at:]
	switch {
	case rest[0] == ' ' || rest[0] == '\t':
		return 1, 0
	case strings.HasPrefix(rest, "\\\n"):
		return 2, 0
	case rest[0] == '\n' && s.document != "":
		return s.hereDocument(rest), styled.String
	}
	size, color := s.token(rest)
	switch {
	case s.has(commands) && color == styled.Keyword && strings.Contains(" if then elif else while until do time ", " "+rest[:size]+" "),
		s.has(commands) && s.last == '\n' && rest[:size] == "$": // a prompt
		s.last = '\n'
	case color != styled.Comment:
		s.last = rest[size-1]
	}
	return size, color
}

func (s *scanner) token(rest string) (int, styled.Color) {
	if size, color := s.enclosed(rest); size > 0 {
		return size, color
	}
	switch c := rest[0]; {
	case c >= '0' && c <= '9' && !s.has(dashedWords|commands):
		return numberSize(rest), styled.Number
	case isWord(c):
		return s.word(rest)
	case strings.IndexByte(s.variables, c) >= 0 && len(rest) > 1 && rest[1] == '{':
		return enclosure{open: "${", close: "}"}.size(rest), styled.Type
	case strings.IndexByte(s.variables, c) >= 0 && wordSize(rest[1:], "") > 0:
		return 1 + wordSize(rest[1:], ""), styled.Type
	case strings.IndexByte(s.annotations, c) >= 0 && wordSize(rest[1:], "") > 0:
		return 1 + wordSize(rest[1:], ".-"), styled.Function
	case c == '#' && s.has(directives) && s.last == '\n':
		return 1 + wordSize(rest[1:], ""), styled.Keyword
	case c == '[' && s.has(sections) && (s.at == 0 || s.code[s.at-1] == '\n'):
		return enclosure{open: "[", close: strings.Repeat("]", strings.Count(rest[:min(2, len(rest))], "["))}.size(rest), styled.Keyword
	case c == '/' && s.has(regexLiterals) && s.lastIn("\n(,=:[!&|?;") && !strings.HasPrefix(rest, "/>"):
		return enclosure{open: "/", close: "/", escapes: true}.size(rest), styled.String
	case c == '<' && s.has(hereDocuments):
		if size := s.hereDocumentMark(rest); size > 0 {
			return size, styled.String
		}
	case c == '\\' && len(rest) > 1: // what is escaped is no quote, word or number
		return 1 + max(1, wordSize(rest[1:], "")), 0
	}
	return 1, 0
}

// enclosed returns the comment or string that begins here, or 0.
func (s *scanner) enclosed(rest string) (int, styled.Color) {
	before := byte('\n')
	if s.at > 0 {
		before = s.code[s.at-1]
	}
	for _, e := range s.enclosures {
		switch {
		case !strings.HasPrefix(rest, e.open):
		case s.has(spacedMarks) && e.color == styled.Comment && before > ' ':
		case s.has(spacedMarks) && !s.has(commands) && isWord(before):
		case s.has(shortChars) && e.open == "'" && !isChar(rest):
		default:
			size := e.size(rest)
			if e.color == styled.String && s.isKey(rest[size:]) {
				return size, styled.Function
			}
			return size, e.color
		}
	}
	return 0, 0
}

// size returns how much of text, which it opens, it encloses. Left open, that is all that it could.
func (e enclosure) size(text string) int {
	for i := len(e.open); i < len(text); i++ {
		switch {
		case e.close != "" && strings.HasPrefix(text[i:], e.close):
			return i + len(e.close)
		case text[i] == '\n' && !e.manyLines:
			return i
		case text[i] == '\\' && e.escapes:
			i++
		}
	}
	return len(text)
}

func (s *scanner) word(rest string) (int, styled.Color) {
	var inner string
	if s.has(commands) {
		inner = "-./"
	} else if s.has(dashedWords) {
		inner = "-."
	}
	size := wordSize(rest, inner)
	word, after := rest[:size], rest[size:]
	if s.has(caseless) {
		word = strings.ToLower(word)
	}
	member := s.at > 0 && strings.IndexByte(".-/", s.code[s.at-1]) >= 0 && (s.last == '.' || s.has(commands))
	switch color := s.words[word]; {
	case s.isKey(after):
		return size, styled.Function
	case color != 0 && !member:
		return size, color
	case word[0] >= '0' && word[0] <= '9' && !s.has(commands):
		return size, styled.Number
	case s.has(commands) && s.lastIn("\n|&;(`{") && !strings.HasPrefix(after, "="), !s.has(commands) && strings.HasPrefix(after, "("):
		return size, styled.Function
	case s.has(capitalTypes) && word[0] >= 'A' && word[0] <= 'Z' && word != strings.ToUpper(word):
		return size, styled.Type
	}
	return size, 0
}

// isKey reports whether the word or string that after follows is a key.
func (s *scanner) isKey(after string) bool {
	after = strings.TrimLeft(after, " ")
	if s.keyEnds == "" || after == "" || strings.IndexByte(s.keyEnds, after[0]) < 0 {
		return false
	}
	return s.lastIn("\n{,;-") && !strings.HasPrefix(after, "://") && !strings.HasPrefix(after, "==")
}

// hereDocumentMark notes a mark such as <<-'EOF' and returns its size, or 0.
func (s *scanner) hereDocumentMark(rest string) int {
	after, ok := strings.CutPrefix(rest, "<<")
	if !ok {
		return 0
	}
	for _, optional := range []string{"<", "-", "~", " ", "'", `"`} {
		after = strings.TrimPrefix(after, optional)
	}
	word := after[:wordSize(after, "")]
	if len(word) < 2 || word[0] < 'A' || word != strings.ToUpper(word) { // more likely a shift
		return 0
	}
	s.document, after = word, after[len(word):]
	return len(rest) - len(strings.TrimLeft(after, `'"`))
}

func (s *scanner) hereDocument(rest string) (size int) {
	for line := range strings.Lines(rest) {
		if strings.Trim(line, " \t\n;") == s.document {
			size += len(strings.TrimSuffix(line, "\n"))
			break
		}
		size += len(line)
	}
	s.document = ""
	return size
}

// isWord reports whether a byte can be in a name. Every byte of a character beyond ASCII can, so none is cut in two.
func isWord(c byte) bool {
	return c >= utf8.RuneSelf || c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// wordSize returns the size of the word that text begins with. The characters of inner join two words into one.
func wordSize(text, inner string) (size int) {
	joins := func(at int) bool {
		return at > 0 && at+1 < len(text) && isWord(text[at+1]) && strings.IndexByte(inner, text[at]) >= 0
	}
	for size < len(text) && (isWord(text[size]) || joins(size)) {
		size++
	}
	return size
}

func numberSize(text string) int {
	size := wordSize(text, "")
	for size+1 < len(text) && text[size+1] >= '0' && text[size+1] <= '9' &&
		(text[size] == '.' || text[size-1]|0x20 == 'e' && (text[size] == '-' || text[size] == '+')) {
		size += 1 + wordSize(text[size+1:], "")
	}
	return size
}

func isChar(text string) bool {
	_, size := utf8.DecodeRuneInString(text[1:])
	return strings.HasPrefix(text[1:], `\`) || strings.HasPrefix(text[1+size:], "'")
}
