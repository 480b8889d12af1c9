package builtin

import "bytes"

// Sniff is how much of a file's start decides whether it is text.
const Sniff = 8000

// IsBinary reports whether a file that starts so, once decoded, is no text. Git goes by the same sign.
func IsBinary(start []byte) bool { return bytes.IndexByte(start[:min(len(start), Sniff)], 0) >= 0 }
