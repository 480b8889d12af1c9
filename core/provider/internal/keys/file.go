// Package keys gets API keys from the file that `kcode login` writes, or from a command.
package keys

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"kcode.invalid/kcode.git/core/support/record"
	"kcode.invalid/kcode.git/core/support/textfile"
)

const (
	version = 1
	// MaxLength is the longest key, in bytes. It leaves room for a large signed token.
	MaxLength = 16 << 10
)

type file struct {
	Version int               `json:"version"`
	Keys    map[string]string `json:"keys"`
}

// Clean returns key without the space around it, or says why it cannot be a key, without quoting it.
func Clean(key string) (string, error) {
	key = strings.TrimSpace(textfile.Lenient(key))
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

// UnmarshalJSON refuses JSON of another shape, which an update would otherwise replace.
func (f *file) UnmarshalJSON(data []byte) error {
	type fields file
	if json.Unmarshal(data, (*fields)(f)) != nil || f.Version != version {
		return errors.New(`it is not of the form {"version": 1, "keys": {"PROVIDER": "KEY"}}`)
	}
	return nil
}

// Read returns the keys in the file at path, by provider. A missing file holds none.
func Read(path string) (map[string]string, error) {
	var f file
	err := record.Read(path, version, &f)
	return f.Keys, err
}

// Update replaces the file with the keys that change leaves, readable by its owner alone. Processes
// take turns. A file that cannot be read is left as it is.
func Update(path string, change func(map[string]string) error) error {
	return record.Update(path, version, func(f *file) error {
		// The new file takes the old one's mode, or 0600 when there is none.
		if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		f.Version = version
		if f.Keys == nil {
			f.Keys = map[string]string{}
		}
		return change(f.Keys)
	})
}
