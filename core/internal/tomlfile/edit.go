package tomlfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core/internal/rewrite"
	"kcode.invalid/kcode.git/core/support/textfile"
)

// Edit replaces the text of a settings file, which may be a link or missing, while no other kcode can.
func Edit(ctx context.Context, file string, edit func(text string) (string, error)) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	folder, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return err
	}
	defer folder.Close()
	open, err := rewrite.Open(ctx, folder, filepath.Base(file), MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		text, err := edit("")
		if err != nil {
			return err
		}
		return rewrite.Create(folder, filepath.Base(file), []byte(text), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", file, err)
	}
	defer open.Close()
	before, err := textfile.Decode(file, open.Content())
	if err != nil {
		return err
	}
	text, err := edit(string(before))
	if err != nil {
		return err
	}
	if bytes.HasPrefix(open.Content(), []byte(textfile.BOM)) {
		text = textfile.BOM + text
	}
	return open.Save([]byte(text))
}
