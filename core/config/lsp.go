package config

import "errors"

// LanguageServer is a program that reports the errors in a language's files.
type LanguageServer struct {
	Command string   `toml:"command"`
	Args    []string `toml:"args"`
	// Extensions are the ends of the names of its files, such as ".go".
	Extensions []string `toml:"extensions"`
	// Languages maps an extension to the protocol's name for its language, where kcode does not know that.
	Languages map[string]string `toml:"languages"`
	// Env is added to the environment that commands get.
	Env map[string]string `toml:"env"`
	// InitializationOptions and Settings are the server's own, and are handed to it as they are.
	InitializationOptions map[string]any `toml:"initialization_options"`
	Settings              map[string]any `toml:"settings"`
	Disabled              bool           `toml:"disabled"`
}

// Check says what keeps a server that is turned on from being used.
// It is for kcode's own modules, and may change in any release.
func (s LanguageServer) Check() error {
	switch {
	case s.Disabled:
		return nil
	case s.Command == "":
		return errors.New(`it needs a command, such as command = "gopls"`)
	case len(s.Extensions)+len(s.Languages) == 0:
		return errors.New(`it needs the ends of its files' names, such as extensions = [".go"]`)
	}
	return nil
}
