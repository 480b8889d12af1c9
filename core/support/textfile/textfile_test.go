package textfile_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/support/textfile"
)

func TestEachWayToSaveATextGivesTheSame(t *testing.T) {
	for name, data := range map[string]string{
		"UTF-8":             "é\r\n😀",
		"UTF-8 with a mark": "\xef\xbb\xbfé\r\n😀",
		"UTF-16LE":          "\xff\xfe\xe9\x00\r\x00\n\x00\x3d\xd8\x00\xde",
		"UTF-16BE":          "\xfe\xff\x00\xe9\x00\r\x00\n\xd8\x3d\xde\x00",
	} {
		got, err := textfile.Decode(name, []byte(data))
		if err != nil || string(got) != "é\r\n😀" || textfile.Lossy([]byte(data)) != string(got) {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNotTextIsNamedWithItsCause(t *testing.T) {
	for data, want := range map[string]string{
		"a\nb\ncaf\xe9 x":                    "a.md is not UTF-8 at line 3",
		"\xef\xbb\xbfcaf\xe9":                "a.md is not UTF-8 at line 1",
		strings.Repeat("a\n", 9000) + "\xff": "a.md is not UTF-8 at line 9001",
		"a\x00b\x00":                         "a.md holds NUL bytes",
		"\xff\xfe\x00\x00a\x00\x00\x00":      "a.md holds NUL bytes",
	} {
		_, err := textfile.Decode("a.md", []byte(data))
		if !errors.Is(err, textfile.ErrEncoding) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %s", data, err, want)
		}
	}
}

func TestReadingIsBounded(t *testing.T) {
	_, err := textfile.ReadFrom("input", strings.NewReader(strings.Repeat("a", 1025)), 1024)
	if !errors.Is(err, textfile.ErrTooLarge) || err.Error() != "input is larger than the limit of 1 KiB" {
		t.Errorf("got %v", err)
	}
	if _, err := textfile.Read(filepath.Join(t.TempDir(), "absent"), 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"", "a", "\xff\xfe", "\xfe\xff\x00", "\xef\xbb", "\xef\xbb\xbf\xe9"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode("x", data)
		lossy := textfile.Lossy(data)
		if !utf8.ValidString(lossy) || err == nil && string(text) != lossy {
			t.Fatalf("%q gives %q and %q", data, text, lossy)
		}
	})
}
