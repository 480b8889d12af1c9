// Package keys gets API keys from the file that `kcode login` writes, or from a command.
package keys

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

const (
	version = 1
	// MaxLength is the longest key, in bytes. It leaves room for a large signed token.
	MaxLength = 16 << 10
	bom       = "\uFEFF"
)

type file struct {
	Version int               `json:"version"`
	Keys    map[string]string `json:"keys"`
}

// Clean returns key without the space around it, or says why it cannot be a key, without quoting it.
func Clean(key string) (string, error) {
	key = strings.TrimSpace(strings.TrimPrefix(key, bom))
	switch {
	case key == "":
		return "", errors.New("the key is empty")
	case len(key) > MaxLength:
		return "", fmt.Errorf("the key is longer than %d bytes", MaxLength)
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("the key holds a space, a line break or a character outside ASCII; copy it again")
	}
	return key, nil
}

// Read returns the keys in the file at path, by provider. A missing or empty file holds none.
func Read(path string) (map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading stored keys: %w", err)
	}
	f := file{Version: version}
	if data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte(bom))); len(data) > 0 {
		f.Version = 0
		err = json.Unmarshal(data, &f)
		if f.Version > version {
			return nil, fmt.Errorf("%s has format version %d, and this kcode reads version %d; upgrade kcode", path, f.Version, version)
		}
		// The decoder's own message could quote part of a key.
		if err != nil || f.Version != version {
			return nil, fmt.Errorf(`%s is not of the form {"version": 1, "keys": {"PROVIDER": "KEY"}}; repair it, or delete it and run kcode login`, path)
		}
	}
	if f.Keys == nil {
		f.Keys = map[string]string{}
	}
	return f.Keys, nil
}

// Update replaces the file with the keys that change leaves, readable by its owner alone. Processes
// take turns. A file that cannot be read is left as it is.
func Update(path string, change func(map[string]string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	keys, err := Read(path)
	if err != nil {
		return err
	}
	if err := change(keys); err != nil {
		return err
	}
	data, err := json.MarshalIndent(file{version, keys}, "", "  ")
	if err != nil {
		return err
	}
	// The new file takes the old one's mode, or 0600 when there is none.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(append(data, '\n')))
}
