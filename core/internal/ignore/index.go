package ignore

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
)

// This file reads the names in git's index, whose format gitformat-index(5) describes. A file that git
// tracks is not ignored, whatever pattern matches it. Asking git would start three processes for a search
// or for a saved file that the watcher sees, and would fail where git is missing or distrusts the folder.

// maxIndex is the largest index that is read. It has room for some five million files.
const maxIndex = 512 << 20

// repository is a work tree. Nil tracks nothing.
type repository struct {
	workTree string
	// tracked returns the sorted names in the index. It reads that on first use.
	tracked func() []string
}

func newRepository(workTree string) *repository {
	return &repository{workTree, sync.OnceValue(func() []string { return trackedNames(workTree) })}
}

// tracks reports whether git tracks the file or submodule at path, or a file in the folder there.
func (r *repository) tracks(path string, isDir bool) bool {
	if r == nil {
		return false
	}
	rel, _ := paths.Inside(r.workTree, path)
	names := r.tracked()
	if _, found := slices.BinarySearch(names, rel); found || !isDir {
		return found
	}
	i, _ := slices.BinarySearch(names, rel+"/")
	return i < len(names) && strings.HasPrefix(names[i], rel+"/")
}

// indexes remembers the last few that were read, by file.
var indexes struct {
	sync.Mutex
	read map[string]readIndex
}

type readIndex struct {
	info  fs.FileInfo
	names []string
}

func trackedNames(workTree string) []string {
	const remembered = 32
	gitDir := GitDir(workTree)
	file := filepath.Join(gitDir, "index")
	info, err := os.Stat(file)
	if err != nil {
		return nil
	}
	indexes.Lock()
	defer indexes.Unlock()
	last, known := indexes.read[file]
	if known && os.SameFile(last.info, info) && last.info.ModTime().Equal(info.ModTime()) && last.info.Size() == info.Size() {
		return last.names
	}
	hashSize := 20
	if format, _ := gitconfig.Last(readSmall(filepath.Join(commonDir(workTree), "config")), "extensions.objectformat"); format == "sha256" {
		hashSize = 32
	}
	names := namesIn(gitDir, hashSize)
	if indexes.read == nil || len(indexes.read) >= remembered {
		indexes.read = map[string]readIndex{}
	}
	indexes.read[file] = readIndex{info, names}
	return names
}

// namesIn also reads the other half of a split index.
func namesIn(gitDir string, hashSize int) []string {
	names, link := parseIndex(readRegular(filepath.Join(gitDir, "index"), maxIndex), hashSize)
	if len(link) >= hashSize {
		file := filepath.Join(gitDir, "sharedindex."+hex.EncodeToString(link[:hashSize]))
		shared, _ := parseIndex(readRegular(file, maxIndex), hashSize)
		clearDeleted(shared, link[hashSize:])
		names = append(names, shared...)
	}
	slices.Sort(names)
	return names
}

// parseIndex returns the entries' names, and the "link" extension if there is one. Of a damaged index it
// returns the names before the damage.
func parseIndex(data []byte, hashSize int) (names []string, link []byte) {
	const header, statSize, extended = 12, 40, 0x4000
	if len(data) < header || string(data[:4]) != "DIRC" {
		return nil, nil
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	data = data[header:]
	previous, budget := "", 16*len(data)
	for range count {
		start := statSize + hashSize + 2
		if len(data) < start+2 {
			return names, nil
		}
		if binary.BigEndian.Uint16(data[start-2:])&extended != 0 {
			start += 2
		}
		prefix := ""
		if version == 4 { // a name says how much of the one before it to drop
			drop, size := offsetNumber(data[start:])
			prefix = previous[:max(len(previous)-drop, 0)]
			start += size
		}
		length := bytes.IndexByte(data[start:], 0)
		budget -= len(prefix)
		if length < 0 || budget < 0 {
			return names, nil
		}
		previous = prefix + string(data[start:start+length])
		names = append(names, previous)
		end := start + length + 1
		if version != 4 {
			end = (end + 7) &^ 7
		}
		data = data[min(end, len(data)):]
	}
	return names, extension(data, "link")
}

// offsetNumber reads git's variable-length number, and returns it with its size.
func offsetNumber(data []byte) (n, size int) {
	const longest = 3 // no path is longer than three bytes can say
	for size < min(len(data), longest) {
		b := data[size]
		size++
		n |= int(b & 0x7f)
		if b < 0x80 {
			break
		}
		n = (n + 1) << 7
	}
	return n, size
}

func extension(data []byte, name string) []byte {
	for len(data) >= 8 {
		size := uint64(binary.BigEndian.Uint32(data[4:]))
		if size > uint64(len(data)-8) {
			return nil
		}
		if string(data[:4]) == name {
			return data[8 : 8+size]
		}
		data = data[8+size:]
	}
	return nil
}

// clearDeleted empties the names whose bits are set in an EWAH bitmap. That is a series of words, each of
// which tells of a run of equal words and of how many literal ones follow it.
func clearDeleted(names []string, bitmap []byte) {
	if len(bitmap) < 8 {
		return
	}
	words := bitmap[8:min(uint64(len(bitmap)), 8+8*uint64(binary.BigEndian.Uint32(bitmap[4:])))]
	for literals := uint64(0); len(words) >= 8; words = words[8:] {
		word := binary.BigEndian.Uint64(words)
		if literals == 0 {
			run := min(64*(word>>1&0xffffffff), uint64(len(names)))
			if word&1 == 1 {
				clear(names[:run])
			}
			names, literals = names[run:], word>>33
			continue
		}
		for bit := range min(64, len(names)) {
			if word>>bit&1 == 1 {
				names[bit] = ""
			}
		}
		names = names[min(64, len(names)):]
		literals--
	}
}
