package builtin

import "bytes"

const (
	// Sniff is how much of a file's start decides whether it is text.
	Sniff = 8000
	// BOM is the byte-order mark of UTF-8.
	BOM = "\xef\xbb\xbf"
)

// NotText says what a file is, given its start, unless it is text that the tools can handle.
func NotText(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		return "UTF-16 text; use bash and iconv"
	case bytes.IndexByte(start[:min(len(start), Sniff)], 0) >= 0:
		return "a binary file; use bash"
	}
	return ""
}
