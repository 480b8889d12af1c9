// Package filestate describes what is at a path, precisely enough to tell later whether it has changed.
package filestate

import (
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// MaxSize is the size of the largest file that is read, and so of the largest that undo can restore.
const MaxSize = 64 << 20

// The values of [State.Content] that are no hash.
const (
	folder  = "folder"
	special = "special"
	// unreadPrefix is followed by the size and time of a file that was not read.
	unreadPrefix = "large:"
	// ignoredPrefix is followed by the identity of an ignored file or folder.
	ignoredPrefix = "ignored:"
)

// State is what is at a path. The zero value is nothing.
type State struct {
	// Content is the hash that git gives the file's bytes or the link's target. For all else it is a
	// marker, which the methods tell apart.
	Content string      `json:"content,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	// Inode is zero on a system that has none, and UID and GID then mean nothing.
	Inode uint64 `json:"inode,omitempty"`
	UID   int    `json:"uid,omitempty"`
	GID   int    `json:"gid,omitempty"`
	// Attributes holds the extended attributes and access lists, written as a URL's query. It is set only for the
	// state before an announced change.
	Attributes string `json:"attributes,omitempty"`
	// Output is set for the state before a change that seems to be a build's. Written is then the time to give the file
	// back, in nanoseconds, so that make does not take it for up to date.
	Output  bool  `json:"output,omitempty"`
	Written int64 `json:"written,omitempty"`
	// Staged and Head are set for git's index alone: a digest of its entries, and the commit that was checked out.
	Staged string `json:"staged,omitempty"`
	Head   string `json:"head,omitempty"`
}

// Folder returns the state of a folder with the given permissions.
func Folder(perm fs.FileMode) State { return State{Content: folder, Mode: fs.ModeDir | perm} }

// Exists reports whether anything is at the path.
func (s State) Exists() bool { return s.Content != "" }

// IsFolder is false for an ignored folder, of which nothing but its identity is known.
func (s State) IsFolder() bool { return s.Content == folder }

// IsSpecial reports whether s is a pipe, a socket or a device.
func (s State) IsSpecial() bool { return s.Content == special }

// IsUnread reports whether s is a file or link that is known by its size and time only.
func (s State) IsUnread() bool { return strings.HasPrefix(s.Content, unreadPrefix) }

// IsIgnored reports whether s came from [Ignored].
func (s State) IsIgnored() bool { return strings.HasPrefix(s.Content, ignoredPrefix) }

// IsHashed reports whether Content is a hash, under which a copy can be kept.
func (s State) IsHashed() bool {
	return len(s.Content) == 2*sha1.Size && !strings.Contains(s.Content, ":")
}

// IsLink reports whether s is a symbolic link.
func (s State) IsLink() bool { return s.Mode&fs.ModeSymlink != 0 }

// Equal compares content and mode. Two of git's indexes are equal if they stage the same.
func (s State) Equal(other State) bool {
	if s.Staged != "" && other.Staged != "" {
		return s.Staged == other.Staged
	}
	return s.Content == other.Content && s.Mode == other.Mode
}

// File is a state, with what tells without another read that it still holds.
type File struct {
	State
	Size, ModTime int64
	// ChangeTime is zero for a file so new that it could change again without getting a later time.
	ChangeTime int64
	// Links counts the file's names.
	Links uint64
}

// Stat describes what is at path, without following a link or reading a file. That nothing is there is no error.
func Stat(path string) (File, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return File{}, nil
	}
	if err != nil {
		return File{}, err
	}
	f := fromSystem(info)
	f.Mode = info.Mode() & (fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
	switch {
	case info.IsDir():
		f.Content = folder
		f.ChangeTime = 0
	case info.Mode().IsRegular() || f.IsLink():
		f.Size, f.ModTime = info.Size(), info.ModTime().UnixNano()
		f = f.Unread()
	default:
		f.Content = special
	}
	if time.Since(time.Unix(0, f.ChangeTime)) < clockTick(f.ChangeTime) {
		f.ChangeTime = 0
	}
	return f, nil
}

// clockTick is well above the step of the clock that a time came from. Some file systems count whole seconds.
func clockTick(nanoseconds int64) time.Duration {
	if nanoseconds%int64(10*time.Millisecond) == 0 {
		return 3 * time.Second
	}
	return 100 * time.Millisecond
}

// Unread returns f as it is known without its bytes.
func (f File) Unread() File {
	f.Content = unreadPrefix + strconv.FormatInt(f.Size, 10) + " " + strconv.FormatInt(f.ModTime, 10)
	f.Staged, f.Head = "", ""
	return f
}

// Is reports whether the file is in state s, which may have been taken without reading it.
func (f File) Is(s State) bool {
	if s.IsUnread() && f.IsHashed() {
		return f.Unread().Equal(s)
	}
	return f.Equal(s)
}

// Untouched reports whether a later [Stat] proves that the file has not been written since f.
func (f File) Untouched(later File) bool {
	return f.ChangeTime != 0 && f.ChangeTime == later.ChangeTime && f.ModTime == later.ModTime &&
		f.Size == later.Size && f.Inode == later.Inode && f.Mode == later.Mode
}

// Read completes what [Stat] said of a file or link, and returns its bytes. One that is too large or
// cannot be read stays unread. Anything else is returned as it is.
func (f File) Read(path string) (File, []byte) {
	if !f.IsUnread() || f.Size > MaxSize {
		return f, nil
	}
	content, err := f.load(path)
	if err != nil {
		return f, nil
	}
	f.Content = Hash(content)
	if isGitIndex(path, content) {
		f.Staged, f.Head = describeIndex(path, content)
	}
	return f, content
}

var errReplaced = errors.New("the file was replaced, or has grown too large")

func (f File) load(path string) ([]byte, error) {
	if f.IsLink() {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	// A pipe or a link may have taken the file's place since Stat.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || fromSystem(info).Inode != f.Inode {
		return nil, errReplaced
	}
	content := bytes.NewBuffer(make([]byte, 0, f.Size+bytes.MinRead))
	n, err := content.ReadFrom(io.LimitReader(file, MaxSize+1))
	if n > MaxSize {
		return nil, errReplaced
	}
	return content.Bytes(), err
}

// Inspect is [Stat] and then [File.Read].
func Inspect(path string) (File, []byte, error) {
	f, err := Stat(path)
	f, content := f.Read(path)
	return f, content, err
}

// Hash returns the name that git gives a blob, so that a repository can stand in for a copy.
func Hash(content []byte) string {
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", len(content))
	hash.Write(content)
	return hex.EncodeToString(hash.Sum(nil))
}

// Ignored reduces what [Stat] found at path to its size and its identity, which stays the same when it is written or renamed.
func Ignored(path string, f File) File {
	born, _ := birthTime(path) // it tells a new file from an old one whose inode it was given
	content := ignoredPrefix + strconv.FormatUint(f.Inode, 10) + " " + strconv.FormatInt(born, 10)
	return File{State: State{Content: content, Mode: f.Mode.Type(), Inode: f.Inode}, Size: f.Size}
}

// MadeBefore reports whether the file at path already existed, under any name, at a time. Where the
// file system does not know when a file was made, its last write stands in.
func (f File) MadeBefore(path string, when time.Time) bool {
	born, known := birthTime(path)
	if !known {
		born = f.ModTime
	}
	return born < when.UnixNano()
}
