//go:build !linux

package writers

// Any reports whether a process has the regular file at a path open for writing, which this system does not tell.
func Any(string) (open, known bool) { return false, false }
