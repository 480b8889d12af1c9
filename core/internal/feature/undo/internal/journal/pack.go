package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/filestate"
)

// ErrNotKept says that there is no whole copy of a content.
var ErrNotKept = errors.New("its earlier content is no longer kept")

const packHeader = "kcode pack 2\n"

// Pack holds contents by their hash, all in one file, since making a file costs far more than adding to
// one. After the header come the contents, each behind a line with its hash and size. They are not
// compressed. A Pack is safe for concurrent use.
type Pack struct {
	mu sync.Mutex
	appender
	index map[string]extent
}

type extent struct{ offset, size int64 }

// NewPack returns an empty pack, whose file is made by the first [Pack.Put].
func NewPack(path string) *Pack {
	return &Pack{appender: appender{path: path, header: packHeader}, index: map[string]extent{}}
}

// OpenPack opens a pack for reading. One that is missing is empty.
func OpenPack(path string) (*Pack, error) {
	p := NewPack(path)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	p.file, p.size = file, info.Size()
	p.readIndex()
	return p, nil
}

// readIndex stops at the first content that is not whole.
func (p *Pack) readIndex() {
	var buffer [64]byte
	for at := int64(len(packHeader)); at < p.size; {
		n, _ := p.file.ReadAt(buffer[:], at) // the last read is short
		head, _, whole := bytes.Cut(buffer[:n], []byte("\n"))
		hash, number, _ := strings.Cut(string(head), " ")
		size, err := strconv.ParseInt(number, 10, 64)
		at += int64(len(head)) + 1
		if !whole || err != nil || size < 0 || size > min(p.size-at, filestate.MaxSize) {
			return
		}
		p.index[hash] = extent{at, size}
		at += size
	}
}

// Put adds a content, unless the pack has it.
func (p *Pack) Put(hash string, content []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, found := p.index[hash]; found {
		return nil
	}
	offset, err := p.append(fmt.Appendf(nil, "%s %d\n", hash, len(content)), content)
	if err == nil {
		p.index[hash] = extent{offset, int64(len(content))}
	}
	return err
}

// Has reports whether the pack lists a content.
func (p *Pack) Has(hash string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, found := p.index[hash]
	return found
}

// Get returns a content, or [ErrNotKept] if it is missing or damaged.
func (p *Pack) Get(hash string) ([]byte, error) {
	p.mu.Lock()
	at, found := p.index[hash]
	file := p.file
	p.mu.Unlock()
	if !found {
		return nil, ErrNotKept
	}
	content := make([]byte, at.size)
	if _, err := file.ReadAt(content, at.offset); err != nil {
		return nil, err
	}
	if filestate.Hash(content) != hash {
		return nil, ErrNotKept
	}
	return content, nil
}

// Size returns the size of the pack's file.
func (p *Pack) Size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

// Close closes the file.
func (p *Pack) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.close()
}

// Packs finds a content in any pack of one folder. It opens them one by one, the newest first, and only
// as far as it must. It is not safe for concurrent use.
type Packs struct {
	// unopened is sorted by ID, and so by age.
	unopened []string
	open     []*Pack
	// failure is why a pack could not be opened.
	failure error
}

// OpenPacks returns the packs that are in dir now. The caller closes them.
func OpenPacks(dir string) *Packs {
	packs := &Packs{}
	entries, err := os.ReadDir(dir)
	if !errors.Is(err, fs.ErrNotExist) {
		packs.failure = err
	}
	for _, e := range entries {
		if filepath.Ext(e.Name()) == PackExt {
			packs.unopened = append(packs.unopened, filepath.Join(dir, e.Name()))
		}
	}
	return packs
}

// find returns a pack that lists the content, or nil.
func (ps *Packs) find(hash string) *Pack {
	if i := slices.IndexFunc(ps.open, func(p *Pack) bool { return p.Has(hash) }); i >= 0 {
		return ps.open[i]
	}
	for len(ps.unopened) > 0 {
		last := len(ps.unopened) - 1
		p, err := OpenPack(ps.unopened[last])
		ps.unopened = ps.unopened[:last]
		if err != nil {
			ps.failure = err
			continue
		}
		ps.open = append(ps.open, p)
		if p.Has(hash) {
			return p
		}
	}
	return nil
}

// Lacks reports whether it is certain that no pack has the content.
func (ps *Packs) Lacks(hash string) bool { return ps.find(hash) == nil && ps.failure == nil }

// Get is [Pack.Get] for whichever pack has the content.
func (ps *Packs) Get(hash string) ([]byte, error) {
	if p := ps.find(hash); p != nil {
		return p.Get(hash)
	}
	if ps.failure != nil {
		return nil, ps.failure
	}
	return nil, ErrNotKept
}

// Close closes the packs that were opened.
func (ps *Packs) Close() {
	for _, p := range ps.open {
		_ = p.Close() // it was only read
	}
}
