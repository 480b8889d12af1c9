//go:build !unix

package rescue

import "os"

// Watch does nothing on this system.
func Watch(_, _ *os.File) (dismiss func()) { return func() {} }
