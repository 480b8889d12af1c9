package filestate

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
)

// Git rewrites its index whenever it notices a file's new time, as `git status` and every editor's git
// support do. So two indexes are compared by their entries, without the times. See gitformat-index(5).

const indexHeaderSize = 12

func isGitIndex(path string, content []byte) bool {
	return filepath.Base(path) == "index" && strings.Contains(filepath.ToSlash(path), ".git/") &&
		len(content) >= indexHeaderSize && bytes.HasPrefix(content, []byte("DIRC"))
}

func describeIndex(path string, content []byte) (staged, head string) {
	head = checkedOut(filepath.Dir(path))
	for _, hashSize := range []int{sha1.Size, sha256.Size} {
		if staged, ok := digestEntries(content, hashSize); ok {
			return staged, head
		}
	}
	return Hash(content), head
}

// digestEntries hashes each entry's mode, object, flags and path. It fails on an index that is damaged, or
// whose object names have another size.
func digestEntries(index []byte, hashSize int) (digest string, ok bool) {
	const (
		modeAt, objectAt = 24, 40
		extendedFlag     = 0x4000
		lengthMask       = 0xfff
	)
	version, count := binary.BigEndian.Uint32(index[4:]), binary.BigEndian.Uint32(index[8:])
	hash, rest := sha1.New(), index[indexHeaderSize:]
	for range count {
		pathAt := objectAt + hashSize + 2
		if len(rest) < pathAt+4 {
			return "", false
		}
		flags := binary.BigEndian.Uint16(rest[pathAt-2:])
		if flags&extendedFlag != 0 {
			pathAt += 2
		}
		if version == 4 {
			pathAt++ // a number comes first, which says how much of the last path to drop and may be a NUL
		}
		length := bytes.IndexByte(rest[pathAt:], 0)
		if length < 0 || version != 4 && min(length, lengthMask) != int(flags&lengthMask) {
			return "", false
		}
		end := pathAt + length + 1
		hash.Write(rest[modeAt : modeAt+4])
		hash.Write(rest[objectAt:end])
		if version != 4 {
			end = (end + 7) &^ 7
		}
		rest = rest[min(end, len(rest)):]
	}
	return hex.EncodeToString(hash.Sum(nil)), true
}

// checkedOut returns text that changes whenever HEAD comes to name another commit.
func checkedOut(gitDir string) string {
	read := func(elements ...string) string {
		data, _ := os.ReadFile(filepath.Join(elements...)) // each of these files may be missing
		return strings.TrimSpace(string(data))
	}
	head := read(gitDir, "HEAD")
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return head
	}
	common := read(gitDir, "commondir")
	if !filepath.IsAbs(common) {
		common = filepath.Join(gitDir, common)
	}
	if commit := read(common, ref); commit != "" {
		return commit
	}
	for line := range strings.Lines(read(common, "packed-refs")) {
		if commit, found := strings.CutSuffix(strings.TrimSpace(line), " "+ref); found {
			return commit
		}
	}
	return Hash([]byte(ref + read(common, "reftable", "tables.list")))
}
