package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"syscall"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/linematch"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/support/textfile"
)

const (
	// A searcher reads a file in pieces, and takes more room only for a line that needs it.
	firstPiece, largestPiece = 128 << 10, 16 << 20
	maxShownLine             = 400
)

// hit is a matching line, or a line of context around one.
type hit struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	context bool
}

// findings are what a search of some files gives.
type findings struct {
	hits []hit
	// binaries are the binary files that match, and withheld the files that were not searched.
	binaries, withheld []string
	unreadable         int
}

// searcher searches one file after another. It is for one goroutine.
type searcher struct {
	*query
	matcher *linematch.Matcher
	buffer  []byte
	findings
	// size is at most what hits take up in a result.
	size int

	// These describe the file in hand. line is the number of the line at offset at, shown is the last
	// that went into hits, and owed is how many more should follow it as context.
	path                  string
	at, line, shown, owed int
	binary                bool
}

func (q *query) searcher() *searcher {
	return &searcher{query: q, matcher: q.lines.Matcher(), buffer: make([]byte, firstPiece)}
}

// full reports whether there are more hits than a result can hold.
func (s *searcher) full() bool { return s.size > builtin.MaxText }

// file adds the hits in one file. A binary file is searched only if wanted says so, and then at most its
// name is noted, as git does.
func (s *searcher) file(ctx context.Context, path string, wanted func() bool) error {
	// With O_NONBLOCK, package os makes fewer system calls of its own for each file.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	s.path, s.at, s.line, s.shown, s.owed, s.binary = path, 0, 1, 0, 0, false
	var in io.Reader = file
	for kept, first := 0, true; ctx.Err() == nil; first = false {
		piece := s.buffer[kept:min(len(s.buffer), 2*kept+firstPiece)]
		n, err := io.ReadFull(in, piece)
		// Only a file with a byte-order mark pays for being decoded.
		if first && textfile.HasMark(piece[:n]) {
			in = textfile.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(piece[:n])), file))
			n, err = io.ReadFull(in, piece)
		}
		last := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !last {
			return err
		}
		text := s.buffer[:kept+n]
		if first {
			s.binary = builtin.IsBinary(text)
		}
		if first && s.binary && !wanted() {
			return nil
		}
		if last {
			s.search(text)
			return nil
		}
		var more bool
		if kept, more = s.piece(text); !more {
			return nil
		}
	}
	return context.Cause(ctx)
}

// piece searches the whole lines of text. It moves the rest to the start of the buffer, after the
// lines that may be needed as context, and returns how many bytes that is.
func (s *searcher) piece(text []byte) (kept int, more bool) {
	end := bytes.LastIndexByte(text, '\n') + 1
	if end <= s.at && len(text) >= largestPiece {
		end = len(text) // a longer line is searched in parts
	}
	if !s.search(text[:end]) {
		return 0, false
	}
	s.skip(text, end)
	start, _ := linesBefore(text[:end], s.Context)
	if end-start > largestPiece/2 {
		start = end
	}
	if need := min(2*(len(text)-start), largestPiece) + firstPiece; need > len(s.buffer) {
		s.buffer = make([]byte, need)
	}
	s.at = end - start
	return copy(s.buffer, text[start:]), true
}

// search adds the hits in text from offset at on, and reports whether more are wanted.
func (s *searcher) search(text []byte) bool {
	from := s.at
	for start, end := range s.matcher.Lines(text[from:]) {
		if s.binary {
			s.binaries = append(s.binaries, s.path)
			return false
		}
		start, end = from+start, from+end
		s.skip(text, start)
		before, lines := linesBefore(text[:start], min(s.Context, s.line-1-s.shown))
		for line := range bytes.Lines(text[before:start]) {
			s.record(s.line-lines, line, true)
			lines--
		}
		s.record(s.line, text[start:end], false)
		if s.FilesOnly || s.full() {
			return false
		}
		s.line += bytes.Count(text[start:end], []byte{'\n'})
		s.at, s.owed = end, s.Context
	}
	if s.owed > 0 {
		s.skip(text, len(text))
	}
	return true
}

// skip moves on to the offset end, over lines that are wanted only as owed context.
func (s *searcher) skip(text []byte, end int) {
	number := s.line
	for line := range bytes.Lines(text[s.at:end]) {
		if s.owed == 0 {
			break
		}
		s.record(number, line, true)
		number, s.owed = number+1, s.owed-1
	}
	s.line += bytes.Count(text[s.at:end], []byte{'\n'})
	s.at = end
}

// linesBefore returns where the last n lines of text start, and how many it had.
func linesBefore(text []byte, n int) (start, found int) {
	for start = len(text); found < n && start > 0; found++ {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return start, found
}

func (s *searcher) record(number int, line []byte, context bool) {
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	h := hit{Path: s.path, Line: number, Text: readable(s.excerpt(line, context)), context: context}
	s.hits, s.shown = append(s.hits, h), number
	if !s.FilesOnly {
		s.size += len(h.Text) + len("f:1:\n")
	}
}

// excerpt shortens a long line to the part around its match.
func (s *searcher) excerpt(line []byte, context bool) string {
	if len(line) <= maxShownLine {
		return string(line)
	}
	before := ""
	if !context && !s.FilesOnly {
		if match := s.locate.FindIndex(line); match != nil && match[0] > maxShownLine/2 {
			before, line = "…", line[match[0]-maxShownLine/4:]
		}
	}
	for len(line) > 0 && !utf8.RuneStart(line[0]) {
		line = line[1:]
	}
	if len(line) <= maxShownLine {
		return before + string(line)
	}
	return before + string(spill.WholeRunes(line[:maxShownLine])) + "…"
}
