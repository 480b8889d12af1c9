// Package capped keeps the start of a stream that may be of any length.
//
// It is for kcode's own modules, and may change in any release.
package capped

// Buffer is a writer that keeps the first Limit bytes and drops the rest. It never fails, so a child
// process that writes to it runs to its end. It is not safe for concurrent use.
type Buffer struct {
	Limit int

	kept []byte
	cut  bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	room := b.Limit - len(b.kept)
	b.kept = append(b.kept, p[:min(len(p), room)]...)
	b.cut = b.cut || len(p) > room
	return len(p), nil
}

// Bytes returns what was kept.
func (b *Buffer) Bytes() []byte { return b.kept }

// String returns what was kept.
func (b *Buffer) String() string { return string(b.kept) }

// Cut reports whether anything was dropped.
func (b *Buffer) Cut() bool { return b.cut }
