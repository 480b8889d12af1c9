package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core/support/loopback"
	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
	"kcode.invalid/kcode.git/mcp/internal/link"
)

const (
	rootVariable = "${PLUGIN_ROOT}"
	dataVariable = "${PLUGIN_DATA}"
)

// server applies the format's rules to one entry of mcp.json.
func (l *pluginLoader) server(name string, raw json.RawMessage) (Server, error) {
	s := Server{Name: name, File: filepath.Join(l.root, "mcp.json")}
	var entry members
	err := jsonfile.Decode(raw, &entry)
	if err != nil {
		return s, err
	}
	_ = json.Unmarshal(entry["type"], &s.Type)
	delete(entry, "type")
	switch s.Type {
	case link.Stdio:
		err = l.local(&s, entry)
	case "streamable-http":
		s.Type = link.HTTP
		fallthrough
	case link.SSE:
		err = pluginRemote(&s, entry)
	default:
		err = errors.New(`"type" must be "stdio", "streamable-http" or "sse"`)
	}
	if err != nil {
		return s, err
	}
	return s, s.check()
}

func (l *pluginLoader) local(s *Server, entry members) error {
	cwd := "./"
	if err := entry.takeAll(map[string]any{"command": &s.Command, "args": &s.Args, "env": &s.Env, "cwd": &cwd}); err != nil {
		return err
	}
	if err := os.MkdirAll(l.dataDir, 0o700); err != nil {
		return err
	}
	data, err := resolve(l.dataDir)
	if err != nil {
		return err
	}
	expand := strings.NewReplacer(rootVariable, l.root, dataVariable, data).Replace
	if s.Command, err = l.command(s.Command); err != nil {
		return err
	}
	if s.Dir, err = l.workingDir(cwd, data, expand); err != nil {
		return err
	}
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	env := map[string]string{"PLUGIN_ROOT": l.root, "PLUGIN_DATA": data}
	for name, value := range s.Env {
		if strings.EqualFold(name, "PLUGIN_ROOT") || strings.EqualFold(name, "PLUGIN_DATA") || name == "" || strings.Contains(name, "=") {
			return fmt.Errorf(`"env" may not set %q`, name)
		}
		env[name] = expand(value)
	}
	s.Env = env
	return nil
}

func (l *pluginLoader) command(command string) (string, error) {
	if !strings.HasPrefix(command, "./") {
		if command == "" || strings.Trim(command, ".") == "" || strings.ContainsAny(command, "/\\: \t\r\n") {
			return "", fmt.Errorf(`"command" is %q; it must be a bare name, or ./path to a file in the package`, command)
		}
		return command, nil
	}
	path, err := inside(l.root, filepath.Join(l.root, command))
	if err == nil && isDir(path) {
		err = fmt.Errorf("%s is a folder", command)
	}
	if err != nil {
		return "", fmt.Errorf(`"command": %w`, err)
	}
	return path, nil
}

func (l *pluginLoader) workingDir(cwd, data string, expand func(string) string) (string, error) {
	base := l.root
	first, rest, _ := strings.Cut(cwd, "/")
	if first == dataVariable {
		base = data
	} else if first != rootVariable && !strings.HasPrefix(cwd, "./") {
		return "", fmt.Errorf(`"cwd" is %q; it must start with ./, %s or %s`, cwd, rootVariable, dataVariable)
	}
	dir, err := inside(base, filepath.Join(base, expand(rest)))
	if err == nil && !isDir(dir) {
		err = fmt.Errorf("%s is not a folder", dir)
	}
	if err != nil {
		return "", fmt.Errorf(`"cwd": %w`, err)
	}
	return dir, nil
}

func pluginRemote(s *Server, entry members) error {
	if err := entry.takeAll(map[string]any{"url": &s.URL, "headers": &s.Headers}); err != nil {
		return err
	}
	u, err := url.Parse(s.URL)
	if err != nil || u.User != nil || strings.Contains(s.URL, "#") {
		return errors.New(`"url" must be a valid address without user information or a fragment`)
	}
	if u.Scheme != "https" && (u.Scheme != "http" || !loopback.Is(u.Hostname())) {
		return errors.New(`"url" must be HTTPS, or HTTP to this machine`)
	}
	return nil
}
