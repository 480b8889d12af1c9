//go:build !unix

package termrestore

import "os"

// Watch does nothing on this system.
func Watch(_, _ *os.File) (stop func()) { return func() {} }
