package upstream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/registry/internal/archive"
)

const (
	maxTreeObject = 8 << 20
	maxLink       = 4 << 10
)

// commitTree is the [archive.Tree] of a commit. It reads a folder only when asked, so one that git's sharing
// of objects makes endless costs no more than the limits of a bundle.
type commitTree struct {
	requests io.Writer
	replies  *bufio.Reader
	close    func()
	// unread is what is left of the last reply.
	unread io.LimitedReader
	// objects holds the id of each path that has been listed, and folders what was listed.
	objects map[string]string
	folders map[string][]archive.Node
	// submodules holds the paths of those that the listed folders have.
	submodules []string
}

func (r repository) open(ctx context.Context, commit string) (*commitTree, error) {
	cmd := r.command("cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	kill := func() { _ = cmd.Process.Kill() } // it only reads, and starts nothing
	stop := context.AfterFunc(ctx, kill)
	return &commitTree{
		requests: requests, replies: bufio.NewReaderSize(replies, 64<<10),
		objects: map[string]string{".": commit + "^{tree}"}, folders: map[string][]archive.Node{},
		close: func() {
			stop()
			kill()
			_ = cmd.Wait() // it was killed
		},
	}, nil
}

func (t *commitTree) Open(name string) (io.ReadCloser, int64, error) {
	id, listed := t.objects[name]
	if !listed {
		return nil, 0, fs.ErrNotExist
	}
	if t.unread.R != nil {
		t.unread.N++ // the line end after it
		if _, err := io.Copy(io.Discard, &t.unread); err != nil {
			return nil, 0, err
		}
	}
	t.unread = io.LimitedReader{}
	_, _ = fmt.Fprintln(t.requests, id) // the read fails too
	line, _ := t.replies.ReadString('\n')
	var kind string
	var size int64
	if _, err := fmt.Sscan(line, &id, &kind, &size); err != nil {
		return nil, 0, fmt.Errorf("git cannot read %.200q from its copy of the repository", name)
	}
	t.unread = io.LimitedReader{R: t.replies, N: size}
	return io.NopCloser(&t.unread), size, nil
}

func (t *commitTree) read(name string, limit int64) ([]byte, error) {
	content, size, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("%.200q is larger than a folder or a link may be", name)
	}
	return io.ReadAll(content)
}

func (t *commitTree) ReadLink(name string) (string, error) {
	target, err := t.read(name, maxLink)
	return string(target), err
}

func (t *commitTree) ReadDir(dir string) ([]archive.Node, error) {
	if nodes, known := t.folders[dir]; known {
		return nodes, nil
	}
	object, err := t.read(dir, maxTreeObject)
	if err != nil {
		return nil, err
	}
	nodes, ids, err := parseTree(object)
	if err != nil {
		return nil, fmt.Errorf("the folder %.200q %w", dir, err)
	}
	byName := func(n archive.Node, name string) int { return cmp.Compare(n.Name, name) }
	for name, id := range ids {
		t.objects[path.Join(dir, name)] = id
		if _, isNode := slices.BinarySearchFunc(nodes, name, byName); !isNode {
			t.submodules = append(t.submodules, path.Join(dir, name))
		}
	}
	t.folders[dir] = nodes
	return nodes, nil
}

// Submodules returns those that were left out of a folder that has been read, by their paths in it.
func (f *Files) Submodules(dir string) (names []string) {
	tree, isCommit := f.Tree.(*commitTree)
	if !isCommit {
		return nil
	}
	for _, name := range tree.submodules {
		if below, inside := strings.CutPrefix(name, dir+"/"); inside || dir == "." {
			names = append(names, below)
		}
	}
	return slices.Sorted(slices.Values(names))
}

// parseTree reads git's object for a folder, and leaves its submodules out.
func parseTree(object []byte) (nodes []archive.Node, ids map[string]string, err error) {
	const idSize = 20
	ids = map[string]string{}
	for len(object) > 0 {
		head, rest, _ := bytes.Cut(object, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < idSize || name == "." || !fs.ValidPath(name) || strings.Contains(name, "/") || ids[name] != "" {
			return nil, nil, errors.New("has an entry that git itself would refuse")
		}
		ids[name], object = hex.EncodeToString(rest[:idSize]), rest[idSize:]
		switch mode {
		case "40000", "040000":
			nodes = append(nodes, archive.Node{Name: name, Mode: fs.ModeDir})
		case "120000":
			nodes = append(nodes, archive.Node{Name: name, Mode: fs.ModeSymlink})
		case "100755":
			nodes = append(nodes, archive.Node{Name: name, Mode: 0o100})
		case "160000":
		default:
			nodes = append(nodes, archive.Node{Name: name})
		}
	}
	slices.SortFunc(nodes, func(a, b archive.Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, ids, nil
}
