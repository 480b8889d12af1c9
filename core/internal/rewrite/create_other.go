//go:build !linux

package rewrite

import (
	"io/fs"
	"os"
)

// createWhole does nothing: other systems have no files without a name.
func createWhole(*os.Root, string, []byte, fs.FileMode) (done bool, err error) { return false, nil }
