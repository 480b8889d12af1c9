package rawjson

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	// pieceSize is how much of a string is encoded at once.
	pieceSize = 64 << 10
	// hugeSize is that of a result which takes longer to encode than the heap takes to collect.
	hugeSize = 8 << 20
)

// Long encodes a value whose strings may be megabytes long, in little more memory than the result takes.
// Package json needs about four times that.
//
// Put each such string through [Long.Hold], in a copy of the value, and give that to [Long.Append].
type Long struct {
	// mark stands before and after the number of a text that is held.
	mark  string
	texts []string
}

// Hold returns a short text as it is, and a stand-in for a long one. A stand-in may be joined to other text, but not cut or encoded.
func (l *Long) Hold(text string) string {
	if len(text) <= pieceSize {
		return text
	}
	if l.mark == "" {
		l.mark = rand.Text()
	}
	l.texts = append(l.texts, text)
	return l.mark + strconv.Itoa(len(l.texts)-1) + l.mark
}

// Append adds a value's JSON to data, with the text for each stand-in. Its result has room for a line break.
func (l *Long) Append(data []byte, value any) ([]byte, error) {
	frame, err := Marshal(value)
	if err != nil || len(l.texts) == 0 {
		return append(slices.Grow(data, len(frame)+len("\n")), frame...), err
	}
	size := len("\n")
	for piece := range l.pieces(frame) {
		size += len(piece)
	}
	if size > hugeSize {
		runtime.GC() // such a text leaves copies behind on its way here, and their room can serve
	}
	data = slices.Grow(data, size)
	for piece := range l.pieces(frame) {
		data = append(data, piece...)
	}
	return data, nil
}

// pieces gives the result bit by bit. Each is good until the next.
func (l *Long) pieces(frame []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var quoted bytes.Buffer
		encoder := newEncoder(&quoted)
		for i, part := range bytes.Split(frame, []byte(l.mark)) {
			if i%2 == 0 {
				if !yield(part) {
					return
				}
				continue
			}
			number, _ := strconv.Atoi(string(part)) // Hold wrote it
			for text := l.texts[number]; text != ""; {
				end := pieceEnd(text)
				quoted.Reset()
				_ = encoder.Encode(text[:end]) // every string has an encoding
				if !yield(quoted.Bytes()[len(`"`) : quoted.Len()-len("\"\n")]) {
					return
				}
				text = text[end:]
			}
		}
	}
}

// pieceEnd never falls inside a character.
func pieceEnd(text string) int {
	if len(text) <= pieceSize {
		return len(text)
	}
	for end := pieceSize; end > pieceSize-utf8.UTFMax; end-- {
		if utf8.RuneStart(text[end]) {
			return end
		}
	}
	return pieceSize
}

func newEncoder(to *bytes.Buffer) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder
}
