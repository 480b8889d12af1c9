//go:build linux && (amd64 || arm64)

package gate

import (
	"maps"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
)

// Shared is what the commands of one sandbox have in common: the files that they made, the sockets that
// they listen on, their shared memory and queues, and each other's processes. The zero value is ready for use.
type Shared struct {
	// changing makes the judging of a change and its making one step, so that no other command can move
	// a folder in between.
	changing sync.Mutex

	mu     sync.RWMutex
	gates  []*Gate
	serial int
	// search is the one that is running, or nil.
	search *Search
	// made holds the serial number of the command that made each file.
	made map[fileID]int
	// listening holds the serial number of the command that listens on each socket, by its inode.
	listening map[uint64]int
	// ipc holds the System V objects that commands made.
	ipc map[ipcObject]bool
}

// visitor stands for the maker of a file that a command has moved into a shared temporary folder, or that was
// adopted. The file is the sandbox's for as long as it is there.
const visitor = -1

// fileID outlasts renames. It holds the time of birth, since file systems soon use an inode again.
type fileID struct {
	device, inode uint64
	born          int64
}

func idOf(stat *unix.Statx_t) fileID {
	return fileID{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino, stat.Btime.Sec*1e9 + int64(stat.Btime.Nsec)}
}

func (s *Shared) join(g *Gate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.makeMaps()
	s.serial++
	g.serial = s.serial
	s.gates = append(s.gates, g)
}

// makeMaps is called with the lock held.
func (s *Shared) makeMaps() {
	if s.made == nil {
		s.made, s.listening, s.ipc = map[fileID]int{}, map[uint64]int{}, map[ipcObject]bool{}
	}
}

func (s *Shared) leave(g *Gate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gates = slices.DeleteFunc(slices.Clone(s.gates), func(other *Gate) bool { return other == g })
	maps.DeleteFunc(s.listening, func(_ uint64, serial int) bool { return serial == g.serial })
}

// ungrant notes that the folder at a path is gone. Landlock's grant goes with it, and not to one that takes its name.
func (s *Shared) ungrant(path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.gates {
		if slices.Contains(g.granted, path) {
			g.granted = slices.DeleteFunc(slices.Clone(g.granted), func(dir string) bool { return dir == path })
		}
	}
}

func (s *Shared) running() []*Gate {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.gates
}

func (g *Gate) recordMade(dir int, name string) {
	var stat unix.Statx_t
	if statx(dir, name, &stat) != nil {
		return
	}
	g.Shared.mu.Lock()
	defer g.Shared.mu.Unlock()
	g.Shared.made[idOf(&stat)] = g.serial
}

func (s *Shared) recordVisitors(files []fileID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.makeMaps()
	for _, id := range files {
		if s.made[id] == 0 {
			s.made[id] = visitor
		}
	}
}

// Adopt makes the file at a path the sandbox's, for as long as it lies in a shared temporary folder.
func (s *Shared) Adopt(path string) {
	var stat unix.Statx_t
	if statx(unix.AT_FDCWD, path, &stat) == nil {
		s.recordVisitors([]fileID{idOf(&stat)})
	}
}

// Made reports whether the file at a path was made by a command, or adopted.
func (s *Shared) Made(path string) bool {
	var stat unix.Statx_t
	if statx(unix.AT_FDCWD, path, &stat) != nil {
		return false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.made[idOf(&stat)] != 0
}

func (s *Shared) forget(f *file) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.made, idOf(&f.stat))
}

func (g *Gate) makerOf(f *file) policy.Maker {
	g.Shared.mu.RLock()
	serial := g.Shared.made[idOf(&f.stat)]
	g.Shared.mu.RUnlock()
	switch {
	case serial == g.serial:
		return policy.ThisCommand
	case serial == 0 || serial == visitor && !g.Policy.InSharedTemp(f.path):
		return policy.Somebody
	}
	return policy.EarlierCommand
}

func (g *Gate) recordListener(inode uint64) {
	g.Shared.mu.Lock()
	defer g.Shared.mu.Unlock()
	g.Shared.listening[inode] = g.serial
}

func (s *Shared) listensOnAll(inodes []uint64) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return !slices.ContainsFunc(inodes, func(inode uint64) bool { return s.listening[inode] == 0 })
}

// Memory is what a [Shared] knows, in a form that can be handed to another process.
type Memory struct {
	// Made holds each file's device, inode and time of birth.
	Made      [][3]uint64
	Listening []uint64
	IPC       []ipcObject
}

// Memory returns what the sandbox's commands have made.
func (s *Shared) Memory() (m Memory) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for id, serial := range s.made {
		if serial != visitor {
			m.Made = append(m.Made, [3]uint64{id.device, id.inode, uint64(id.born)})
		}
	}
	m.Listening = slices.Collect(maps.Keys(s.listening))
	m.IPC = slices.Collect(maps.Keys(s.ipc))
	return m
}

// Restore returns a [Shared] in which all of that is an earlier command's.
func (m Memory) Restore() *Shared {
	s := &Shared{serial: 1}
	s.makeMaps()
	for _, object := range m.IPC {
		s.ipc[object] = true
	}
	for _, id := range m.Made {
		s.made[fileID{id[0], id[1], int64(id[2])}] = s.serial
	}
	for _, inode := range m.Listening {
		s.listening[inode] = s.serial
	}
	return s
}
