package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/core/support/record"
)

const (
	historyVersion = 1
	maxHistory     = 1000
	// maxEntry keeps huge pastes out of the file, which is read at every start.
	maxEntry = 64 << 10
)

// entry is one line of the file.
type entry struct {
	Version int    `json:"v"`
	Text    string `json:"text"`
}

// readFile returns the prompts in a history file, oldest first. A damaged line costs only itself.
// A file that has grown to twice the limit is cut back to it.
func readFile(path string) ([]string, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	lines := slices.Collect(bytes.Lines(data))
	kept := lines[max(len(lines)-maxHistory, 0):]
	var prompts []string
	for _, line := range kept {
		var r entry
		if json.Unmarshal(line, &r) != nil {
			continue
		}
		if r.Version > historyVersion {
			return nil, record.Newer(path, r.Version, historyVersion)
		}
		prompts = append(prompts, r.Text)
	}
	if len(lines) >= 2*maxHistory {
		err = atomic.WriteFile(path, bytes.NewReader(bytes.Join(kept, nil)))
	}
	return prompts, err
}

// appendFile adds a prompt to a history file, which several processes may share.
func appendFile(path, prompt string) error {
	if len(prompt) > maxEntry {
		return nil
	}
	line, err := json.Marshal(entry{historyVersion, prompt})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}
