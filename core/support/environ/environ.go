// Package environ reads an environment that is held as a list of NAME=VALUE, as [os.Environ] gives it.
//
// It is for kcode's own modules, and may change in any release.
package environ

import (
	"runtime"
	"slices"
	"strings"
)

// Lookup returns a variable, and whether it is set. As in a child process, the last of a name wins,
// and on Windows the letter case of a name does not count.
func Lookup(env []string, name string) (value string, ok bool) {
	for _, entry := range slices.Backward(env) {
		key, value, ok := strings.Cut(entry, "=")
		if ok && (key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name)) {
			return value, true
		}
	}
	return "", false
}

// Get returns a variable, or "" if it is not set.
func Get(env []string, name string) string {
	value, _ := Lookup(env, name)
	return value
}
