package pattern

import "strings"

// inSet reports whether c is in the set that is written between "[" and "]".
func inSet(c byte, set string) bool {
	set, negated := strings.CutPrefix(set, "^")
	for i := 0; i < len(set); i++ {
		var found bool
		switch {
		case set[i] == '%' && i+1 < len(set):
			i++
			found = inClass(c, set[i])
		case i+2 < len(set) && set[i+1] == '-':
			found = set[i] <= c && c <= set[i+2]
			i += 2
		default:
			found = set[i] == c
		}
		if found {
			return !negated
		}
	}
	return negated
}

// inClass reports whether c matches "%" followed by class. Classes are those of ASCII.
func inClass(c, class byte) bool {
	letter, digit := 'a' <= c|0x20 && c|0x20 <= 'z', '0' <= c && c <= '9'
	var found bool
	switch class | 0x20 {
	case 'a':
		found = letter
	case 'c':
		found = c < ' ' || c == 0x7f
	case 'd':
		found = digit
	case 'g':
		found = ' ' < c && c < 0x7f
	case 'l':
		found = letter && c >= 'a'
	case 'p':
		found = ' ' < c && c < 0x7f && !letter && !digit
	case 's':
		found = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		found = letter && c < 'a'
	case 'w':
		found = letter || digit
	case 'x':
		found = digit || letter && c|0x20 <= 'f'
	case 'z':
		found = c == 0
	default:
		return c == class
	}
	return found == (class >= 'a')
}
