package sandbox

import (
	"os"
	"path/filepath"
)

// This file lets commands and the file tools use each other's files in /tmp and the like.

// Owns reports whether the file at an absolute, resolved path lies in a shared temporary folder, and was
// made by the sandbox's programs or adopted.
func (s *Sandbox) Owns(path string) bool {
	if !s.enforcer.made(path) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, areas := range s.areas {
		if !areas.InSharedTemp(path) {
			return false
		}
	}
	return len(s.areas) > 0
}

// Adopt is called before something other than a program writes the file at an absolute, resolved path, and
// written afterwards. If the file is new, it and its new folders count as the programs' own for as long as
// they lie in a shared temporary folder.
func (s *Sandbox) Adopt(path string) (written func()) {
	var fresh []string
	if s.enforcer.made(path) { // the writing may put another file in its place
		fresh = append(fresh, path)
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !os.IsNotExist(err) {
			break
		}
		fresh = append(fresh, path)
	}
	return func() {
		for _, path := range fresh {
			s.enforcer.adopt(path)
		}
	}
}
