package builtin

import "bytes"

const (
	// Sniff is how much of a file's start decides whether it is text.
	Sniff = 8000
	// BOM is the byte-order mark of UTF-8.
	BOM = "\xef\xbb\xbf"
)

// IsBinary reports whether a file that starts so, once decoded, is no text. Git goes by the same sign.
func IsBinary(start []byte) bool { return bytes.IndexByte(start[:min(len(start), Sniff)], 0) >= 0 }
