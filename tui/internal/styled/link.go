package styled

import (
	"strings"
	"unicode"
)

// Linked returns text in a style, with each web address in it as a link.
func Linked(text string, style Style) Line {
	var line Line
	for {
		from, to := findURL(text)
		if from < 0 && text == "" && line != nil {
			return line
		}
		if from < 0 {
			return append(line, style.Span(text))
		}
		link := style
		link.Link = text[from:to]
		line = append(line, style.Span(text[:from]), link.Span(link.Link))
		text = text[to:]
	}
}

// findURL returns the byte range of the first web address, or -1. The punctuation of a sentence is no part of it.
func findURL(text string) (from, to int) {
	for at := 0; ; at = from + len("http") {
		i := strings.Index(text[at:], "http")
		if i < 0 {
			return -1, -1
		}
		from = at + i
		url := text[from:]
		if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
			continue
		}
		if end := strings.IndexFunc(url, endsURL); end >= 0 {
			url = url[:end]
		}
		punctuation := ".,;:!?]"
		if !strings.Contains(url, "(") {
			punctuation += ")"
		}
		return from, from + len(strings.TrimRight(url, punctuation))
	}
}

// endsURL also knows the punctuation of scripts that put no space after it.
func endsURL(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune("\"'<>`。、，；：！？（）「」『』“”—…", r)
}
