package codemode

import (
	"bytes"
	"iter"
	"sync"
)

// A script's numbers are doubles, so an ID past 2^53 would silently become its neighbour. This file hands such an integer to
// the script as a string of its digits, and makes a number of it again for a tool that wants one.

const maxExactInteger = "9007199254740991"

// largeIntegers remembers those that one run has been given. It is safe for concurrent use.
type largeIntegers struct{ given sync.Map }

// quote returns valid JSON with each large integer in quotes.
func (l *largeIntegers) quote(data []byte) []byte {
	return replaceScalars(data, func(scalar []byte) []byte {
		if !isLargeInteger(scalar) {
			return nil
		}
		l.given.Store(string(scalar), true)
		return []byte(`"` + string(scalar) + `"`)
	})
}

// unquote is the reverse of quote, for the strings that it has made.
func (l *largeIntegers) unquote(data []byte) []byte {
	return replaceScalars(data, func(scalar []byte) []byte {
		digits := bytes.Trim(scalar, `"`)
		if !isLargeInteger(digits) {
			return nil
		}
		if _, given := l.given.Load(string(digits)); !given {
			return nil
		}
		return digits
	})
}

func isLargeInteger(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte("-"))
	isLarge := len(digits) > len(maxExactInteger) || len(digits) == len(maxExactInteger) && string(digits) > maxExactInteger
	return isLarge && !bytes.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' })
}

// replaceScalars returns valid JSON with each string and number replaced by what replace gives, unless that is nil.
func replaceScalars(data []byte, replace func(scalar []byte) []byte) []byte {
	var out []byte
	copied := 0
	for start, end := range scalars(data) {
		if other := replace(data[start:end]); other != nil {
			out = append(append(out, data[copied:start]...), other...)
			copied = end
		}
	}
	if out == nil {
		return data
	}
	return append(out, data[copied:]...)
}

// scalars yields the bounds of each string and number in valid JSON, leaving out the names of members.
func scalars(data []byte) iter.Seq2[int, int] {
	inNumber := func(c byte) bool {
		return c >= '0' && c <= '9' || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E'
	}
	return func(yield func(start, end int) bool) {
		for at := 0; at < len(data); {
			start := at
			at++
			switch c := data[start]; {
			case c == '"':
				at = endOfString(data, at)
			case c == '-' || c >= '0' && c <= '9':
				for at < len(data) && inNumber(data[at]) {
					at++
				}
			default:
				continue
			}
			isName := bytes.HasPrefix(bytes.TrimLeft(data[at:], " \t\r\n"), []byte(":"))
			if !isName && !yield(start, at) {
				return
			}
		}
	}
}

// endOfString returns the place after the quote that closes the string which goes on at from.
func endOfString(data []byte, from int) int {
	for at := from; at < len(data); at++ {
		switch data[at] {
		case '\\':
			at++
		case '"':
			return at + 1
		}
	}
	return len(data)
}
