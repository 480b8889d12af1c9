//go:build !linux

package filestate

// ReadAttributes finds none: other systems keep access lists where only C libraries reach them.
func ReadAttributes(string) string { return "" }

// WriteAttributes has none to write.
func (State) WriteAttributes(string) {}
