package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/textfile"
)

func pretty(value any) []byte {
	var b bytes.Buffer
	_ = json.Indent(&b, rawjson.Of(value), "", "  ") // it is JSON
	return append(b.Bytes(), '\n')
}

// maxJSON bounds a package's own JSON files.
const maxJSON = 16 << 20

func readJSON(path string, into any) error {
	data, err := textfile.Read(path, maxJSON)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func writeFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// replaceDir has fill make a folder beside dir, and swaps that in. If anything fails dir is as it was.
func replaceDir(dir string, fill func(staged string) error) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), ".staging-")
	if err != nil {
		return err
	}
	staged, old := filepath.Join(work, "new"), filepath.Join(work, "old")
	if err := fill(staged); err != nil {
		return errors.Join(err, os.RemoveAll(work))
	}
	err = os.Rename(dir, old)
	replacing := err == nil
	if replacing || errors.Is(err, fs.ErrNotExist) {
		err = os.Rename(staged, dir)
	}
	if err != nil && replacing && os.Rename(old, dir) != nil {
		return fmt.Errorf("%w; the earlier contents are in %s", err, old)
	}
	return errors.Join(err, os.RemoveAll(work))
}
