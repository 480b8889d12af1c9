package archive

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "kcode.invalid/kcode.git/core/support/seeded"
)

// tarOf ends at the first entry that has a size, without its content.
func tarOf(headers ...tar.Header) []byte {
	var data bytes.Buffer
	out := tar.NewWriter(&data)
	for _, header := range headers {
		if err := out.WriteHeader(&header); err != nil {
			panic(err)
		}
	}
	_ = out.Close()
	return data.Bytes()
}

func zip(data []byte) io.Reader {
	var zipped bytes.Buffer
	w, _ := gzip.NewWriterLevel(&zipped, gzip.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return &zipped
}

func named(names ...string) []byte {
	var headers []tar.Header
	for _, name := range names {
		headers = append(headers, tar.Header{Name: name})
	}
	return tarOf(headers...)
}

var refused = []struct {
	why string
	tar []byte
}{
	{"leaves", named("../x")}, {"leaves", named("a/../../x")}, {"leaves", named("/etc/x")}, {"leaves", named(".git/../../x")},
	{"one of", named(`..\x`)}, {"one of", named("C:x")}, {"invisible", named("a\x1b[2J")}, {"invisible", named("a\u202eb")},
	{"plain relative", named("a//b")}, {"UTF-8", named("\xff")}, {"255 bytes", named(strings.Repeat("a/", 128) + "b")},
	{"Windows", named("nul.txt")}, {"Windows", named("a./b")},
	{"twice", named("a", "./a")}, {"collides", named("main.lua", "Main.lua")}, {"collides", named("a/x", "A/y")}, {"collides",
		named("\u00e9", "e\u0301")},
	{"both a file and a folder", named("a", "a/b")}, {"both a file and a folder", named("a/b", "a")},
	{"is a link", tarOf(tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: ".."})},
	{"is a link", tarOf(tar.Header{Name: ".a", Typeflag: tar.TypeLink, Linkname: "b"})},
	{"device", tarOf(tar.Header{Name: "a", Typeflag: tar.TypeChar})}, {"pipe", tarOf(tar.Header{Name: "a", Typeflag: tar.TypeFifo})},
	{"64 MB", tarOf(tar.Header{Name: "a", Size: MaxBytes + 1})}, {"unexpected EOF", tarOf(tar.Header{Name: "a", Size: 9})},
}

func TestUnpackRefuses(t *testing.T) {
	for _, c := range refused {
		if _, err := Unpack(zip(c.tar), t.TempDir()); err == nil || !strings.Contains(err.Error(), c.why) {
			t.Errorf("want %q, got %v", c.why, err)
		}
	}
}

func TestTheLimitsOfFilesAndHeaders(t *testing.T) {
	var names []string
	for i := range MaxFiles + 1 {
		names = append(names, fmt.Sprint("dir/", i))
	}
	if files, err := Unpack(zip(named(names[1:]...)), ""); len(files) != MaxFiles {
		t.Error(err)
	}
	if _, err := Unpack(zip(named(names...)), ""); err == nil || !strings.Contains(err.Error(), "5000 files") {
		t.Error(err)
	}
	// Headers alone can be a bomb, and gzip members can be strung together.
	header := tarOf(tar.Header{Name: "a", Typeflag: tar.TypeDir, PAXRecords: map[string]string{"comment": strings.Repeat("x", 1e6)}})
	member, _ := io.ReadAll(zip(header[:len(header)-1024]))
	if _, err := Unpack(bytes.NewReader(bytes.Repeat(member, 200)), ""); err == nil || !strings.Contains(err.Error(), "unpacks past") {
		t.Error(err)
	}
}

func TestUnpackDropsHiddenEntriesAndOddModes(t *testing.T) {
	dir := t.TempDir()
	files, err := Unpack(zip(tarOf(tar.Header{Name: "./"}, tar.Header{Name: ".git/config"}, tar.Header{Name: "a/._b"},
		tar.Header{Name: "a/b", Mode: 0o4777})), dir)
	info, _ := os.Stat(filepath.Join(dir, "a/b"))
	if _, hidden, _ := Scan(dir); err != nil || len(files) != 1 || hidden || info.Mode()&os.ModeSetuid != 0 {
		t.Error(files, err, hidden, info)
	}
}

func TestWhatIsPackedUnpacksTheSame(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(parent, "")
		for name, content := range rapid.MapOfN(rapid.StringMatching(`([aAé]/){0,2}[bB日 .]{0,2}x`), rapid.SliceOf(rapid.Byte()), 1, 4).Draw(t,
			"files") {
			_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
			_ = os.WriteFile(filepath.Join(dir, name), content, 0o600)
		}
		var packed bytes.Buffer
		if err := Pack(&packed, Plugin{Tree: Folder(dir), Dir: ".", Publishing: true}); err != nil {
			if !strings.Contains(err.Error(), "collides") {
				t.Fatal(err)
			}
			return
		}
		want, _, _ := Scan(dir)
		if got, err := Unpack(&packed, ""); err != nil || !maps.Equal(got, want) {
			t.Fatal(got, want, err)
		}
	})
}

func FuzzUnpack(f *testing.F) {
	f.Add(named("plugin.toml", "a/", "a/b", ".c"))
	for _, c := range refused {
		f.Add(c.tar)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		parent := t.TempDir()
		files, err := Unpack(zip(data), filepath.Join(parent, "in"))
		written, hidden, _ := Scan(parent)
		for name, file := range written {
			if inside, ok := strings.CutPrefix(name, "in/"); !ok || file.Digest == "" || err == nil && files[inside] != file {
				t.Errorf("wrote %q", name)
			}
		}
		if hidden || err == nil && len(written) != len(files) {
			t.Error(files, written)
		}
	})
}
