package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/provider/internal/keys"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// ErrNoKey is wrapped by the error for a provider that lacks its API key, whose text says what to do.
// It is for kcode's own modules, and may change in any release.
var ErrNoKey = errors.New("no API key")

type noKey string

func (e noKey) Error() string { return string(e) }
func (noKey) Unwrap() error   { return ErrNoKey }

const commandSource = "api_key_command"

// credential is a key and where it came from: a variable's name, the key file or a setting.
type credential struct {
	key, source string
	stored      bool
	// command prints the key, if that is where it comes from.
	command *keys.Command
}

// authorize puts the key in the header that the service reads. compatible says that it may be a gateway.
func (c credential) authorize(header http.Header, to endpoint, compatible bool) {
	if c.key == "" {
		return
	}
	keyHeader := ""
	switch {
	case to.dialect == wire.Azure:
		keyHeader = "Api-Key"
	case to.api == wire.Anthropic && to.dialect != wire.Bedrock && to.dialect != wire.BedrockRuntime && to.dialect != wire.Vertex:
		keyHeader = "X-Api-Key"
	}
	// A command may print a key or a token. A gateway reads the one that it knows; a maker's own service
	// refuses a request with both, so there the form decides. "eyJ" starts every signed token of Azure's.
	asKey := keyHeader != "" && c.source != bearerEnv
	asToken := !asKey
	if asKey && c.command != nil {
		isToken := strings.HasPrefix(c.key, "eyJ") || strings.HasPrefix(c.key, "sk-ant-oat")
		isKey := strings.HasPrefix(c.key, "sk-ant-api")
		asKey, asToken = compatible || !isToken, compatible || !isKey
	}
	if asKey {
		header.Set(keyHeader, c.key)
	}
	if asToken {
		header.Set("Authorization", "Bearer "+c.key)
	}
}

// key is [Directory.credential], with the key command run if it has not been.
func (d *Directory) key(ctx context.Context, s *service) (credential, error) {
	c, err := d.credential(s)
	if err != nil || c.command == nil {
		return c, err
	}
	if c.key, err = c.command.Key(ctx, ""); err != nil {
		return c, fmt.Errorf("provider %q: %s failed: %w", s.name, c.source, err)
	}
	return c, nil
}

// credential finds a service's key. For a key command, which it does not run, it gives only the source.
func (d *Directory) credential(s *service) (credential, error) {
	if s.headerKey {
		return credential{source: "headers"}, nil
	}
	if s.command != nil {
		return credential{source: commandSource, command: s.command}, nil
	}
	for _, name := range s.keyEnv {
		if key := d.getenv(name); strings.TrimSpace(key) != "" {
			return credential{key: key, source: name}.clean()
		}
	}
	if path := d.CredentialsFile(); path != "" {
		stored, err := keys.Read(path)
		if err != nil {
			return credential{}, err
		}
		if key, ok := stored[s.name]; ok {
			return credential{key: key, source: path, stored: true}.clean()
		}
	}
	if s.lastCommand != nil {
		return credential{source: "`" + s.keyCommand + "`", command: s.lastCommand}, nil
	}
	if !s.needsKey {
		return credential{}, nil
	}
	advice := fmt.Sprintf("no API key for %s: run `kcode login %s`, or set %s", s.name, s.name, s.keyEnv[0])
	if s.keyPage != "" {
		advice += "; keys are made at " + s.keyPage
	}
	return credential{}, noKey(advice)
}

func (c credential) clean() (_ credential, err error) {
	if c.key, err = keys.Clean(c.key); err != nil {
		return credential{}, fmt.Errorf("%s: %w", c.source, err)
	}
	return c, nil
}

// KeySource says where a provider's key comes from: the name of an environment variable,
// [Directory.CredentialsFile], or the setting "api_key_command" or "headers". It is "" when the
// provider has no usable key, and an error only when there is no such provider.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) KeySource(provider string) (string, error) {
	s := d.service(provider)
	if s == nil {
		return "", d.unknown(provider)
	}
	c, _ := d.credential(s) // Check reports why there is none.
	if c.command != nil && c.command == s.lastCommand && s.fault != nil {
		return "", nil
	}
	return c.source, nil
}

// Login stores a provider's key in [Directory.CredentialsFile], without trying it. A key from the
// settings or the environment comes before a stored one. It is for kcode's own modules, and may change in any release.
func (d *Directory) Login(provider, key string) error {
	s := d.service(provider)
	if s == nil {
		return d.unknown(provider)
	}
	key, err := keys.Clean(key)
	if err != nil {
		return err
	}
	return d.store(func(stored map[string]string) error {
		stored[s.name] = key
		return nil
	})
}

// Logout removes a provider's stored key, even if the settings no longer name that provider.
// When none is stored, the error wraps [ErrNoKey]. It is for kcode's own modules, and may change in any release.
func (d *Directory) Logout(provider string) error {
	if s := d.service(provider); s != nil {
		provider = s.name
	}
	return d.store(func(stored map[string]string) error {
		if _, ok := stored[provider]; !ok {
			return noKey(fmt.Sprintf("no key is stored for %q", provider))
		}
		delete(stored, provider)
		return nil
	})
}

// Stored returns the providers that have a key in [Directory.CredentialsFile], sorted.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) Stored() ([]string, error) {
	stored, err := keys.Read(d.CredentialsFile())
	return slices.Sorted(maps.Keys(stored)), err
}

func (d *Directory) store(change func(map[string]string) error) error {
	if d.home == "" {
		return errors.New("there is no home folder to keep keys in")
	}
	return keys.Update(d.CredentialsFile(), change)
}

// CredentialsFile returns the path of the stored keys, which tools must not read, or "" with no home.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) CredentialsFile() string {
	if d.home == "" {
		return ""
	}
	return filepath.Join(d.home, "credentials.json")
}

// SecretEnv returns the variables that can hold a key, which child processes should not inherit.
// It is for kcode's own modules, and may change in any release.
func (d *Directory) SecretEnv() []string {
	names := []string{headersEnv}
	for _, p := range presets {
		names = append(names, p.keyEnv...)
	}
	for _, s := range d.services {
		names = append(names, s.keyEnv...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
