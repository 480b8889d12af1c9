package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/tomlfile"
	"kcode.invalid/kcode.git/core/provider/internal/keys"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// Server is a compatible server that has answered [Directory.TryServer].
// It is for kcode's own modules, and may change in any release.
type Server struct {
	BaseURL string
	// Models holds the ids that it listed. Not every server lists any.
	Models []string
	key    string
}

// TryServer asks the OpenAI-compatible server at an address for its models. The address may lack its scheme
// and its final /v1, and the key may be empty. If the server wants a key, or another, the error wraps [ErrNoKey].
// It is for kcode's own modules, and may change in any release.
func (d *Directory) TryServer(ctx context.Context, address, key string) (*Server, error) {
	if strings.TrimSpace(key) != "" {
		var err error
		if key, err = keys.Clean(key); err != nil {
			return nil, err
		}
	}
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		// A name with no port is taken for a public service, whose key must not travel in the clear.
		host, _, _ := strings.Cut(address, "/")
		if strings.Contains(host, ":") || host == "localhost" {
			address = "http://" + address
		} else {
			address = "https://" + address
		}
	}
	s := newService("server", preset{api: wire.Chat}, config.Provider{BaseURL: address}, d.getenv)
	if s.fault != nil {
		return nil, errors.New(`the address must be a URL, such as "http://127.0.0.1:8080/v1"`)
	}
	if s.url.Path == "" {
		s.url.Path = "/v1"
	}
	found := &Server{BaseURL: s.url.String(), key: strings.TrimSpace(key)}
	listed, err := s.list(ctx, credential{key: found.key}, "")
	refusal, refused := errors.AsType[*wire.Error](err)
	switch {
	case refused && (refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden):
		return nil, noKey(fmt.Sprintf("%s wants a valid key: %v", public(s.url), refusal))
	case err != nil && !lasting(err):
		return nil, fmt.Errorf("%s: %s; check the address, and that the server is running", public(s.url), s.redact(err.Error(), key))
	case err == nil:
		for _, m := range listed.Models {
			if !m.NoChat && !m.NoTools {
				found.Models = append(found.Models, m.ID)
			}
		}
	}
	return found, nil
}

// AddServer stores a server as a new provider: its key beside the others, and its address at the end of the
// user's config.toml, whose path it returns. The model id becomes the provider's usual one. The directory
// itself does not change: the settings have to be loaded again.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) AddServer(ctx context.Context, name string, server *Server, id string) (string, error) {
	if d.home == "" {
		return "", errors.New("there is no home folder to keep settings in")
	}
	if err := d.CheckNewName(name); err != nil {
		return "", err
	}
	if id = strings.TrimSpace(id); id == "" {
		return "", errors.New("no model was named")
	}
	path := filepath.Join(d.home, "config.toml")
	address, err := toml.Marshal(map[string]string{"base_url": server.BaseURL})
	if err != nil {
		return "", err
	}
	tables := fmt.Sprintf("[%s]\n%s\n[%s]\n", toml.Key{"providers", name}, address, toml.Key{"models", name + "/" + id})
	return path, tomlfile.Edit(ctx, path, func(text string) (string, error) {
		newline := "\n"
		if strings.Contains(text, "\r\n") {
			newline = "\r\n"
		}
		if text != "" {
			text += newline
		}
		text += strings.ReplaceAll(tables, "\n", newline)
		if _, err := tomlfile.Parse(path, []byte(text)); err != nil {
			return "", fmt.Errorf("%w; add this to it yourself:\n%s", err, tables)
		}
		if server.key == "" {
			return text, nil
		}
		return text, d.store(func(stored map[string]string) error {
			stored[name] = server.key
			return nil
		})
	})
}

// CheckNewName says why a provider cannot be added under a name.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) CheckNewName(name string) error {
	if name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%q cannot name a provider; use letters, digits, hyphens and underscores", name)
	}
	if s := d.service(name); s != nil {
		return fmt.Errorf("there is a provider %q already; choose another name, or set base_url under [providers.%s]", s.name, s.name)
	}
	return nil
}

// NewName returns a name that no provider has. It is for kcode's own modules, and may change in any release.
func (d *Directory) NewName() string {
	name := "local"
	for n := 2; d.service(name) != nil; n++ {
		name = fmt.Sprint("local", n)
	}
	return name
}
