// Package textfile turns the bytes that users save or pipe in into text. It is for kcode's own modules,
// and may change in any release.
//
// Text is UTF-8, unless a byte-order mark says that it is UTF-16. No other encoding is guessed at: the
// same bytes are different letters in each, so a wrong guess would garble text without a word.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte-order mark, as UTF-8 has it.
const BOM = "\uFEFF"

// TrimBOM returns text without a leading [BOM]. It is for text that is already decoded, or whose format allows no UTF-16.
func TrimBOM[Text string | []byte](text Text) Text {
	if len(text) >= len(BOM) && string(text[:len(BOM)]) == BOM {
		return text[len(BOM):]
	}
	return text
}

// ErrEncoding is in the error for bytes that are not text.
var ErrEncoding = errors.New("save it as UTF-8")

// ErrTooLarge is in the error for a file that is past its limit.
var ErrTooLarge = errors.New("larger than the limit")

// Decode returns data as UTF-8 without a byte-order mark. Line ends stay as they are.
// name, such as a file's path or "standard input", begins the error, which holds [ErrEncoding].
func Decode(name string, data []byte) ([]byte, error) {
	if !HasMark(data) && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return append([]byte{}, data...), nil // as most files are, and without the buffers of a transformer
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s is not UTF-8 at line %d; %w", name, 1+bytes.Count(text, []byte("\n")), ErrEncoding)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return nil, fmt.Errorf("%s holds NUL bytes, as a binary file or UTF-16 without a byte-order mark does; %w", name, ErrEncoding)
	}
	return text, nil
}

// Lossy is [Decode] for text that is only looked at, and never written back. Bytes that are not text
// become U+FFFD.
func Lossy(data []byte) string { return strings.ToValidUTF8(Lenient(string(data)), "\uFFFD") }

// Lenient is [Decode] for a language in which any bytes are valid, as they are in Lua's strings.
func Lenient(data string) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), data) // neither decoder ever fails
	return text
}

// UTF16 returns the encoding of data that starts with a byte-order mark of UTF-16, and otherwise nil. It is
// for changing such a file, so it keeps the mark, as U+FEFF.
func UTF16(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// HasMark reports whether data starts with a byte-order mark. Other data is its own text.
func HasMark(data []byte) bool { return UTF16(data) != nil || bytes.HasPrefix(data, []byte(BOM)) }

// NewReader is [Lenient] for a stream.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Read reads and decodes a file of at most limit bytes. A missing file gives [io/fs.ErrNotExist].
func Read(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadFrom(path, file, limit)
}

// ReadFrom reads and decodes at most limit bytes. name begins its errors.
func ReadFrom(name string, r io.Reader, limit int) ([]byte, error) {
	const usual = 4096 // a small file then takes one read
	buffer := bytes.NewBuffer(make([]byte, 0, usual))
	if _, err := buffer.ReadFrom(io.LimitReader(r, int64(limit)+1)); err != nil {
		return nil, err
	}
	data := buffer.Bytes()
	if len(data) > limit {
		return nil, fmt.Errorf("%s is %w of %s", name, ErrTooLarge, size(limit))
	}
	return Decode(name, data)
}

func size(n int) string {
	switch {
	case n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}
