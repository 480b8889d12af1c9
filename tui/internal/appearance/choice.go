package appearance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

const choiceVersion = 1

// choice is a theme that was picked, and the setting that it was picked over. It lapses when that setting
// changes, so that whichever the user did last counts.
type choice struct {
	Version int    `json:"version"`
	Theme   string `json:"theme"`
	Over    string `json:"over"`
}

var errNewer = errors.New("was written by a newer kcode; upgrade, or delete the file")

func readChoice(path string) (c choice, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return choice{}, fmt.Errorf("%s is damaged; /theme writes it anew: %w", path, err)
	}
	if c.Version > choiceVersion {
		return choice{}, fmt.Errorf("%s %w", path, errNewer)
	}
	return c, nil
}

func writeChoice(path string, c choice) error {
	if _, err := readChoice(path); errors.Is(err, errNewer) {
		return err
	}
	data, _ := json.Marshal(c) // it holds only strings and a number
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(append(data, '\n')))
}
