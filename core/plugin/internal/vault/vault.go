// Package vault keeps the settings that a user has given a plugin at a prompt, its secrets above all.
//
// Each plugin has one file below ~/.kcode/secrets, which only the user can read and which no tool or plugin may.
package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/support/record"
)

const version = 1

// Value is one setting, as the user typed it.
type Value struct {
	Text string `json:"value"`
	// Secret keeps the value from a later version of the plugin that declares the setting as a plain one.
	Secret bool `json:"secret,omitempty"`
	// Seen marks a secret that the user gave to a plugin whose programs see it. No other kind gets it, and that kind no other.
	Seen bool `json:"seen,omitempty"`
	// Hosts, for a secret, is what "net.http" listed when the user gave it. It goes to no other host, so
	// neither an update nor another plugin of the same name can send it elsewhere.
	Hosts []string `json:"hosts,omitempty"`
}

type file struct {
	Version  int              `json:"version"`
	Settings map[string]Value `json:"settings"`
}

// Dir returns the folder of the files, in the user's kcode folder.
func Dir(home string) string { return filepath.Join(home, "secrets", "plugins") }

// Path returns the file of the named plugin.
func Path(home, plugin string) string { return filepath.Join(Dir(home), plugin+".json") }

// Read returns the values in a file by their settings' names. A missing file has none.
func Read(path string) (map[string]Value, error) {
	f := file{Settings: map[string]Value{}}
	err := record.Read(path, version, &f)
	if errors.Is(err, record.ErrDamaged) || f.Settings == nil { // the error could quote a secret
		return nil, fmt.Errorf("%s is damaged; remove it, and give the settings again with `kcode plugins set`", path)
	}
	if err != nil {
		return nil, err
	}
	return f.Settings, nil
}

// Update changes the values in a file, and removes one that is left with none.
func Update(path string, change func(values map[string]Value)) error {
	unlock, err := record.Lock(filepath.Join(filepath.Dir(path), ".lock")) // one for all, so that none is left of a removed plugin
	if err != nil {
		return err
	}
	defer unlock()
	values, err := Read(path)
	if err != nil {
		return err
	}
	change(values)
	if len(values) == 0 {
		return Remove(path)
	}
	return record.Write(path, file{version, values})
}

// Remove deletes a file, if there is one.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
