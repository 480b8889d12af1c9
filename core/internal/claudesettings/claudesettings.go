// Package claudesettings reads the parts of Claude Code's settings files that kcode has a use for.
package claudesettings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tailscale/hujson"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// Rules is the ask and deny lists of a file's "permissions".
type Rules struct{ Ask, Deny []string }

// Hooks is a file's "hooks", by the name of their event.
type Hooks struct {
	Events map[string]json.RawMessage `json:"hooks"`
	Off    bool                       `json:"disableAllHooks"`
}

// Names returns those of the files in a .claude folder that Claude Code reads.
func Names() []string { return []string{"settings.json", "settings.local.json"} }

// ReadRestrictions returns the deny and ask rules. It fails for a file that it cannot read and that may hold
// some, since going on without them could leak what they guard.
func ReadRestrictions(path string) (Rules, error) {
	var settings struct{ Permissions Rules }
	err := read(path, &settings, `"deny"`, `"ask"`)
	return settings.Permissions, err
}

// ReadAllowed returns the allow rules.
func ReadAllowed(path string) ([]string, error) {
	var settings struct{ Permissions struct{ Allow []string } }
	err := read(path, &settings, `"allow"`)
	return settings.Permissions.Allow, err
}

// ReadHooks returns the hooks.
func ReadHooks(path string) (Hooks, error) {
	var hooks Hooks
	err := read(path, &hooks, `hooks"`)
	return hooks, err
}

// read decodes a file, if it exists and has any of the words. It lets comments and trailing commas pass.
func read(path string, into any, words ...string) error {
	// In a clone it may be a link to the terminal, which would never end.
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	data, err := textfile.Read(path, 4<<20)
	if err != nil || !hasAny(bytes.ToLower(data), words) {
		return err
	}
	if data, err = Standardize(data); err == nil {
		err = json.Unmarshal(data, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%s: %q cannot hold this %s; mend it", path, strings.ToLower(wrong.Field), wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("%s: %s; mend it", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return nil
}

// Standardize returns a copy of a text with blanks in place of its comments and trailing commas.
func Standardize(text []byte) ([]byte, error) {
	const mostOpeners = 20_000 // bounds the depth to which the parser can recurse
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > mostOpeners {
		return nil, fmt.Errorf("it has more than the limit of %d lists and objects", mostOpeners)
	}
	return hujson.Standardize(append(bytes.Clone(text), '\n'))
}

func hasAny(text []byte, words []string) bool {
	for _, word := range words {
		if bytes.Contains(text, []byte(word)) {
			return true
		}
	}
	return false
}
