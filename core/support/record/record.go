// Package record keeps small private JSON files that carry a format version.
//
// It is for kcode's own modules, and may change in any release.
package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// maxSize is far above the largest record, which is the trust in 50,000 files.
const maxSize = 256 << 20

// ErrDamaged is in the error for a file that is not the JSON that was expected. That error may quote the file.
var ErrDamaged = errors.New("is damaged")

// Read decodes the file into v, whose "version" field may be at most version.
// A missing file leaves v as it is.
func Read(path string, version int, v any) error {
	data, err := textfile.Read(path, maxSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, textfile.ErrEncoding):
		return damaged(path, err)
	case err != nil:
		return err
	}
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > version {
		return Newer(path, head.Version, version)
	}
	if err := json.Unmarshal(data, v); err != nil {
		return damaged(path, err)
	}
	return nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("%s %w (%w); mend or delete it", path, ErrDamaged, cause)
}

// Newer returns the error for a file from a later release.
func Newer(path string, has, known int) error {
	return fmt.Errorf("%s has format version %d, and this kcode reads up to %d; upgrade kcode", path, has, known)
}

// Write replaces the file in one step, and makes its folder. Both are the user's alone if they are new.
func Write(path string, v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(append(data, '\n')))
}

// Update reads the file, lets change edit it, and replaces it atomically, while other processes wait.
// change must set the "version" field.
func Update[T any](path string, version int, change func(*T) error) error {
	unlock, err := Lock(path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	var v T
	if err := Read(path, version, &v); err != nil {
		return err
	}
	if err := change(&v); err != nil {
		return err
	}
	return Write(path, v)
}

// Lock waits until no other process or goroutine holds the lock file at path, which it makes if need be.
func Lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}
