package mcp

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

// AddServer writes a new entry to a configuration file, which it creates if need be. The rest of the
// file stays as it is, comments included. Variables in the server's fields are written unexpanded.
// It is for kcode's own modules, and may change in any release.
func AddServer(path string, s Server) error {
	checked := s
	if strings.Contains(s.URL, "${") { // The address can be judged only once it is expanded.
		checked.URL = "https://unexpanded"
	}
	if err := checked.check(); err != nil {
		return fmt.Errorf("server %q: %w", s.Name, err)
	}
	file, err := openServerFile(path)
	if err != nil {
		return err
	}
	if _, exists := file.entries[s.Name]; exists {
		return fmt.Errorf("%s already has a server named %q; remove it first, or choose another name", path, s.Name)
	}
	e := entry{
		Type: s.Type, Command: s.Command, Dir: s.Dir, URL: s.URL, OAuth: oauthEntry(s.OAuth), Roots: s.Roots, Disabled: s.Disabled,
		Env: convert[string, scalar](s.Env, strings.Clone), Headers: convert[string, scalar](s.Headers, strings.Clone),
	}
	for _, arg := range s.Args {
		e.Args = append(e.Args, scalar(arg))
	}
	if err := file.Add(file.key, s.Name, e); err != nil {
		return err
	}
	return file.Save()
}

// RemoveServer takes an entry out of a configuration file, and reports whether it was there.
// The rest of the file stays as it is. It is for kcode's own modules, and may change in any release.
func RemoveServer(path, name string) (bool, error) {
	file, err := openServerFile(path)
	if err != nil {
		return false, err
	}
	if _, exists := file.entries[name]; !exists {
		return false, nil
	}
	return file.Remove(file.key, name), file.Save()
}

func openServerFile(path string) (*serverFile, error) {
	data, err := jsonfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseServerFile(path, data)
}
