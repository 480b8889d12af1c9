// Package echo finds a secret that a server has repeated in its reply. It is for kcode's own modules, and may change
// in any release.
package echo

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Pattern matches a secret, with any of its characters escaped for JSON, HTML or a URL. Servers agree on letters
// and digits only: one writes "=" as \u003d, another "+" as \u002B, and a third leaves "/" alone in a URL.
func Pattern(secret string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range secret {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			pattern.WriteRune(r)
		} else {
			fmt.Fprintf(&pattern, "(?:(?i:%s)|%s)", strings.Join(escapes(r), "|"), regexp.QuoteMeta(string(r)))
		}
	}
	return regexp.MustCompile(pattern.String())
}

// escapes returns a pattern for each way of escaping a character.
func escapes(r rune) []string {
	var inJSON, inURL strings.Builder
	for _, unit := range utf16.AppendRune(nil, r) {
		fmt.Fprintf(&inJSON, `\\u%04x`, unit)
	}
	for _, b := range utf8.AppendRune(nil, r) {
		fmt.Fprintf(&inURL, "%%%02x", b)
	}
	all := []string{inJSON.String(), inURL.String(), fmt.Sprintf("&#0*%d;|&#x0*%x;|&[a-z]{2,8};", r, r)}
	switch r {
	case '"', '/', '\\':
		all = append(all, `\\`+regexp.QuoteMeta(string(r)))
	case ' ':
		all = append(all, `\+`)
	}
	return all
}
