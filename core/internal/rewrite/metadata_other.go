//go:build !linux

package rewrite

import (
	"errors"
	"os"
)

// replaceable is false for every file: other systems keep access lists where only C libraries reach them.
func replaceable(*os.File) bool { return false }

func copyMetadata(_, _ *os.File) error { return errors.ErrUnsupported }
