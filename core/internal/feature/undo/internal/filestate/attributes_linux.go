package filestate

import (
	"net/url"
	"strings"

	"golang.org/x/sys/unix"
)

// ReadAttributes returns the value of [State.Attributes] for what is at path. One that cannot be read is left out.
func ReadAttributes(path string) string {
	if size, err := unix.Llistxattr(path, nil); err != nil || size == 0 {
		return ""
	}
	const largest = 64 << 10 // Linux's limit for the list of names, and for one value
	buffer := make([]byte, largest)
	size, err := unix.Llistxattr(path, buffer)
	if err != nil {
		return ""
	}
	found := url.Values{}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if !isUsers(name) {
			continue
		}
		if size, err := unix.Lgetxattr(path, name, buffer); err == nil {
			found.Set(name, string(buffer[:size]))
		}
	}
	return found.Encode()
}

// isUsers is false for the attributes that the system manages, such as a security label.
func isUsers(name string) bool {
	return strings.HasPrefix(name, "user.") || strings.HasPrefix(name, "system.posix_acl_")
}

// WriteAttributes gives what is at path the attributes of s, as far as the system allows.
func (s State) WriteAttributes(path string) {
	attributes, _ := url.ParseQuery(s.Attributes) // it returns those that are whole
	for name := range attributes {
		if isUsers(name) {
			_ = unix.Lsetxattr(path, name, []byte(attributes.Get(name)), 0) // the content is worth more
		}
	}
}
