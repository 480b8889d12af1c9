package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/notebook"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	defaultLines = 2000
	maxLine      = 16 << 10
	legacyNote   = "not UTF-8: " + unreadable + " stands for a byte of another encoding; an edit keeps those, and can add only ASCII"
	binaryAdvice = "a binary file; use bash"
)

type readArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

type readResult struct {
	Path string `json:"path"`
	// Content is the lines that were shown, without numbers and with their own line ends.
	Content    string `json:"content"`
	NextOffset int    `json:"next_offset,omitempty"`
}

func (s *Set) readTool() tool.Tool {
	return tool.Tool{
		Name: "fs_read",
		View: tool.View{Title: "Read", Format: tool.Lookup, Failure: builtin.Cause},
		Description: "Read a text file or a notebook, with line numbers, or view an image or a PDF. " +
			"offset is the first line (from 1); limit is how many (default 2000).",
		Schema:       builtin.Object(`"path":{"type":"string"},"offset":{"type":"integer"},"limit":{"type":"integer"}`, "path"),
		OutputSchema: builtin.Object(`"path":{"type":"string"},"content":{"type":"string"},"next_offset":{"type":"integer"}`, "path", "content"),
		ReadOnly:     true,
		Effects:      s.pathEffect(tool.Read),
		Run:          builtin.WithIntegers(s.read),
	}
}

func (s *Set) read(ctx context.Context, call tool.Call, args readArgs) (tool.Result, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return tool.Result{}, errors.New("offset and limit must not be negative; the first line is offset 1")
	}
	t, err := s.target(call, args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	info, err := t.stat()
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, t.missing(call)
	}
	if err != nil {
		return tool.Result{}, err
	}
	file, err := os.Open(t.path)
	if err != nil {
		return tool.Result{}, t.fail("read", err)
	}
	defer file.Close()
	hash := sha256.New()
	in := bufio.NewReaderSize(io.TeeReader(file, hash), maxLine)
	p := page{first: max(args.Offset, 1), limit: cmp.Or(args.Limit, defaultLines), toEnd: info.Size() <= maxFile}
	res, err := p.present(ctx, call, t, in)
	// Reading is what lifts a refusal to overwrite, so it counts even if nothing could be shown.
	if p.toEnd && ctx.Err() == nil {
		if _, err := in.WriteTo(io.Discard); err == nil {
			call.ReadHashes.Set(t.path, hex.EncodeToString(hash.Sum(nil)))
		}
	}
	return res, err
}

// page is the part of a file that one call shows.
type page struct {
	first, limit int
	// toEnd says that the file is small enough to count the lines after the page.
	toEnd bool

	numbered, content strings.Builder
	// lines is how many were counted, and next the first after the page, if there is one.
	lines, next int
}

func (p *page) present(ctx context.Context, call tool.Call, t target, in *bufio.Reader) (tool.Result, error) {
	start, _ := in.Peek(builtin.Sniff) // an error comes up again on reading
	if builtin.ImageType(start) != "" {
		data, err := io.ReadAll(io.LimitReader(in, builtin.MaxImage+1))
		if err != nil {
			return tool.Result{}, t.fail("read", err)
		}
		return builtin.ImageResult(t.name, data, readResult{Path: t.name})
	}
	text := textfile.NewReader(in)
	if seesCells(call, t.path) && p.toEnd {
		data, err := io.ReadAll(text)
		if err != nil {
			return tool.Result{}, t.fail("read", err)
		}
		if n, err := notebook.Parse(string(data)); err == nil {
			return p.presentNotebook(ctx, t, n)
		}
		text = bytes.NewReader(data)
	}
	return p.presentText(ctx, t, bufio.NewReaderSize(text, maxLine))
}

func (p *page) presentText(ctx context.Context, t target, in *bufio.Reader) (tool.Result, error) {
	start, _ := in.Peek(builtin.Sniff) // an error comes up again on reading
	if builtin.IsBinary(start) {
		return tool.Result{}, fmt.Errorf("%s is %s", t.name, binaryAdvice)
	}
	if err := p.scan(ctx, in); err != nil {
		return tool.Result{}, t.fail("read", err)
	}
	text := p.numbered.String()
	if !utf8.ValidString(p.content.String()) {
		text = builtin.WithNote(text, legacyNote)
	}
	switch {
	case p.lines == 0:
		text = "[empty file]"
	case p.first > p.lines:
		return tool.Result{}, fmt.Errorf("offset %d is past the end: %s has %s", p.first, t.name, plain.Count(p.lines, "line"))
	case p.next > 0 && p.toEnd:
		text = builtin.WithNote(text, fmt.Sprintf("lines %d-%d of %d; read on with offset=%d", p.first, p.next-1, p.lines, p.next))
	case p.next > 0:
		text = builtin.WithNote(text, fmt.Sprintf("lines %d-%d; read on with offset=%d", p.first, p.next-1, p.next))
	}
	return builtin.Result(text, readResult{t.name, p.content.String(), p.next})
}

func (p *page) scan(ctx context.Context, in *bufio.Reader) error {
	for p.next == 0 || p.toEnd {
		line, err := in.ReadSlice('\n')
		if len(line) > 0 {
			p.lines++
			if p.lines >= p.first && p.next == 0 {
				p.add(line, errors.Is(err, bufio.ErrBufferFull))
			}
		}
		for errors.Is(err, bufio.ErrBufferFull) && ctx.Err() == nil {
			_, err = in.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *page) add(line []byte, cut bool) {
	text := string(line)
	if cut {
		text = fmt.Sprintf("%s[line cut at %d KB; use grep or bash for the rest]\n", spill.WholeRunes(line), maxLine>>10)
	}
	shown := numbered(p.lines, text)
	if p.lines-p.first >= p.limit || p.numbered.Len()+len(shown) > builtin.MaxText {
		p.next = p.lines
		return
	}
	p.numbered.WriteString(shown)
	p.content.WriteString(text)
}

// numbered returns a line as fs_read shows it.
func numbered(number int, line string) string {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	return fmt.Sprintf("%d\t%s\n", number, readable(line))
}
