// Package vault keeps the settings that a user has given a plugin at a prompt, its secrets above all.
//
// Each plugin has one file below ~/.kcode/secrets, which only the user can read and which no tool or plugin may.
package vault

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/core/support/textfile"
)

const (
	version = 1
	maxFile = 4 << 20
)

// Value is one setting, as the user typed it.
type Value struct {
	Text string `json:"value"`
	// Secret keeps the value from a later version of the plugin that declares the setting as a plain one.
	Secret bool `json:"secret,omitempty"`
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
	data, err := textfile.Read(path, maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]Value{}, nil
	}
	if err != nil {
		return nil, err
	}
	var f file
	err = json.Unmarshal(data, &f)
	switch {
	case f.Version > version:
		return nil, fmt.Errorf("%s has version %d, and this kcode reads %d; update kcode", path, f.Version, version)
	case err != nil || f.Settings == nil: // the error could quote a secret
		return nil, fmt.Errorf("%s is damaged; remove it, and give the settings again with `kcode plugins set`", path)
	}
	return f.Settings, nil
}

// Update changes the values in a file, and removes one that is left with none.
func Update(path string, change func(values map[string]Value)) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	values, err := Read(path)
	if err != nil {
		return err
	}
	change(values)
	if len(values) == 0 {
		return Remove(path)
	}
	data, err := json.MarshalIndent(file{version, values}, "", "  ")
	if err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(append(data, '\n'))) // a new file is the user's alone
}

// Remove deletes a file, if there is one.
func Remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
