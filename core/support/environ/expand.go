package environ

import "strings"

// maxNesting bounds defaults inside defaults. Past it, a default is taken as it is written.
const maxNesting = 16

// Expand replaces each ${NAME} and ${NAME:-DEFAULT} in text. A default is used for a variable that is
// unset or empty, and may hold variables itself. A value is not expanded in its turn, and a bare $NAME
// is left alone. A variable that is unset and has no default stays as written, and is listed in unset.
func Expand(text string, lookup func(name string) (value string, ok bool)) (expanded string, unset []string) {
	e := expansion{lookup: lookup}
	e.write(text, 0)
	return e.out.String(), e.unset
}

type expansion struct {
	lookup func(string) (string, bool)
	out    strings.Builder
	unset  []string
}

func (e *expansion) write(text string, depth int) {
	for {
		before, rest, found := strings.Cut(text, "${")
		end := closingBrace(rest)
		if !found || end < 0 || depth > maxNesting {
			e.out.WriteString(text)
			return
		}
		e.out.WriteString(before)
		name, fallback, hasFallback := strings.Cut(rest[:end], ":-")
		switch value, set := e.lookup(name); {
		case value == "" && hasFallback:
			e.write(fallback, depth+1)
		case set:
			e.out.WriteString(value)
		default:
			written := "${" + rest[:end+1]
			e.out.WriteString(written)
			e.unset = append(e.unset, written)
		}
		text = rest[end+1:]
	}
}

// closingBrace returns the index of the brace that ends a variable whose "${" has been read, or -1.
func closingBrace(text string) int {
	open := 1
	for i := range len(text) {
		if strings.HasPrefix(text[i:], "${") {
			open++
		}
		if text[i] == '}' {
			open--
		}
		if open == 0 {
			return i
		}
	}
	return -1
}
