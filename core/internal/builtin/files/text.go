package files

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// A file is seen in three ways. Its bytes are what is on the disk. Its text is the same, or decoded if
// the file is UTF-16. Its view is the text as fs_read shows it: with LF line ends, and U+FFFD for each
// byte that is not UTF-8. Edits are found in the view and made in the text, so that all which the
// caller could not see stays as it was.

const unreadable = "\uFFFD"

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func viewOf(text string) string { return readable(toLF(text)) }

// readable puts U+FFFD in place of each byte that is not UTF-8.
func readable(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		out.WriteRune(r)
	}
	return out.String()
}

// textOf decodes UTF-16, whose byte-order mark becomes that of UTF-8.
func textOf(bytes string) (string, error) {
	codec := textfile.UTF16([]byte(bytes[:min(len(bytes), 2)]))
	if codec == nil {
		return bytes, nil
	}
	text, err := codec.NewDecoder().String(bytes)
	if err != nil {
		return "", err
	}
	if again, err := codec.NewEncoder().String(text); err != nil || again != bytes || isBinary(text) {
		return "", errors.New("it starts like UTF-16, but is not; change it with bash")
	}
	return text, nil
}

// bytesLike encodes text as a file was that held old.
func bytesLike(old, text string) (string, error) {
	codec := textfile.UTF16([]byte(old[:min(len(old), 2)]))
	if codec == nil {
		return text, nil
	}
	return codec.NewEncoder().String(textfile.BOM + textfile.TrimBOM(text))
}

func isBinary(text string) bool {
	return builtin.IsBinary([]byte(text[:min(len(text), builtin.Sniff)]))
}

// replacement puts text in place of a view's bytes from start up to end.
type replacement struct {
	start, end int
	text       string
}

// narrowed leaves out what the replacement would not change. That matters where line ends are mixed,
// and where the view has U+FFFD.
func (r replacement) narrowed(view string) replacement {
	for r.start < r.end && r.text != "" {
		_, size := utf8.DecodeRuneInString(r.text)
		if !strings.HasPrefix(view[r.start:r.end], r.text[:size]) {
			break
		}
		r.start, r.text = r.start+size, r.text[size:]
	}
	for r.start < r.end && r.text != "" {
		_, size := utf8.DecodeLastRuneInString(r.text)
		if !strings.HasSuffix(view[r.start:r.end], r.text[len(r.text)-size:]) {
			break
		}
		r.end, r.text = r.end-size, r.text[:len(r.text)-size]
	}
	return r
}

// splice makes replacements, which are in order, in the text behind a view. New lines end like the one
// that they are put in.
func splice(text, view string, replacements []replacement) (string, error) {
	legacy := !utf8.ValidString(text)
	c := cursor{text: text, same: len(text) == len(view) && !legacy}
	var out strings.Builder
	lastLineEnd, lineEnd := strings.LastIndexByte(text, '\n'), -1
	for _, r := range replacements {
		r = r.narrowed(view)
		kept := c.at
		c.moveTo(r.start)
		out.WriteString(text[kept:c.at])
		if legacy {
			if err := checkLegacy(r, c); err != nil {
				return "", fmt.Errorf("it is not UTF-8, and at line %d %w", 1+strings.Count(view[:r.start], "\n"), err)
			}
		}
		if at := min(c.at, lastLineEnd); at > lineEnd {
			lineEnd = at + strings.IndexByte(text[at:], '\n')
		}
		if lineEnd > 0 && text[lineEnd-1] == '\r' {
			r.text = strings.ReplaceAll(r.text, "\n", "\r\n")
		}
		out.WriteString(r.text)
		c.moveTo(r.end)
	}
	out.WriteString(text[c.at:])
	return out.String(), nil
}

const convertHint = "or convert the file to UTF-8 with iconv first"

// checkLegacy keeps a change from damaging a file whose encoding is not known. ASCII means the same in
// all of them, except as the second byte of a character in those of East Asia.
func checkLegacy(r replacement, c cursor) error {
	for _, letter := range r.text {
		if letter == utf8.RuneError {
			return errors.New("the change would write " + unreadable + " in place of its bytes; " +
				"make one fs_edit for each side of a " + unreadable + ", " + convertHint)
		}
		if letter >= utf8.RuneSelf {
			return fmt.Errorf("the change would write %q in UTF-8; write only ASCII, %s", letter, convertHint)
		}
	}
	if c.afterUnreadable && c.at < len(c.text) && c.text[c.at] >= '@' && c.text[c.at] <= '~' {
		return fmt.Errorf("the change starts at %q, which may be one character with the %s before it; start after it, %s",
			c.text[c.at], unreadable, convertHint)
	}
	return nil
}

// cursor moves through a text and its view together.
type cursor struct {
	text string
	// same says that the view is the text.
	same bool
	// at is the offset in the text, and inView that in the view.
	at, inView      int
	afterUnreadable bool
}

func (c *cursor) moveTo(inView int) {
	if c.same {
		c.at, c.inView = inView, inView
	}
	for c.inView < inView {
		letter, size := utf8.DecodeRuneInString(c.text[c.at:])
		c.afterUnreadable = letter == utf8.RuneError && size == 1
		c.inView += utf8.RuneLen(letter)
		c.at += size
		if letter == '\r' && strings.HasPrefix(c.text[c.at:], "\n") {
			c.at++
		}
	}
}
