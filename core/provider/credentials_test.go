package provider_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider"
)

func TestLoginAndLogout(t *testing.T) {
	s := serve(t, "openai-chat", events(hello, finish))
	s.dir = provider.Open(s.cfg, filepath.Join(t.TempDir(), "new"), nil)
	for _, bad := range []string{" ", "two words", "a\nb", strings.Repeat("k", 20_000)} {
		if s.dir.Login("p", bad) == nil {
			t.Errorf("took %.20q", bad)
		}
	}
	if err := s.dir.Login("P", "\uFEFF"+key+"\r\n"); err != nil {
		t.Fatal(err)
	}
	if stat, err := os.Stat(s.dir.CredentialsFile()); err != nil || runtime.GOOS != "windows" && stat.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", stat, err)
	}
	s.mustAnswer(t, model.Request{})
	if s.requests[0].Header.Get("Authorization") != "Bearer "+key {
		t.Errorf("got %v", s.requests[0].Header)
	}
	if source, _ := provider.Open(s.cfg, filepath.Dir(s.dir.CredentialsFile()), having("P_KEY")).KeySource("p"); source != "P_KEY" {
		t.Errorf("the key comes from %q", source)
	}
	if err := s.dir.Logout("p"); err != nil {
		t.Fatal(err)
	}
	if _, err := s.send(t.Context(), model.Request{}); !errors.Is(err, provider.ErrNoKey) || !errors.Is(s.dir.Logout("p"), provider.ErrNoKey) {
		t.Errorf("got %v", err)
	}
}

func TestLoginsAtOnceLoseNoKey(t *testing.T) {
	d := provider.Open(nil, t.TempDir(), nil)
	var wg sync.WaitGroup
	for _, name := range d.Names() {
		wg.Go(func() {
			if err := d.Login(name, key); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got, err := d.Stored(); !slices.Equal(got, slices.Sorted(slices.Values(d.Names()))) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheStoredFormat(t *testing.T) {
	sample, err := os.ReadFile("testdata/credentials-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	for content, fault := range map[string]string{
		string(sample): "",
		"\uFEFF" + strings.ReplaceAll(string(sample), "\n", "\r\n"): "",
		`{"version": 2, "keys": []}`:                                "upgrade kcode",
		`{"anthropic": "` + key + `"}`:                              "is damaged",
		key:                                                         "is damaged",
	} {
		d := provider.Open(nil, t.TempDir(), nil)
		if err := os.WriteFile(d.CredentialsFile(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{d.Check(""), d.Login("openai", key)} {
			if (err == nil) != (fault == "") || err != nil && (!strings.Contains(err.Error(), fault) || strings.Contains(err.Error(), key)) {
				t.Errorf("%q: got %v", content, err)
			}
		}
		if after, _ := os.ReadFile(d.CredentialsFile()); fault != "" && string(after) != content {
			t.Errorf("%q was overwritten", content)
		}
	}
}

func TestAKeyCommandRunsOnceAndAgainWhenItsKeyExpires(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for sh")
	}
	ok := events(hello, finish)
	s := serve(t, "openai-chat", ok, ok, refuse(401, "expired"), ok)
	s.cfg.Providers["p"] = config.Provider{BaseURL: s.url, APIKeyCommand: "cd '" + t.TempDir() + "'; printf k >> n; cat n; printf '\\nnotes\\n'"}
	var got []string
	for range 3 {
		s.mustAnswer(t, model.Request{})
	}
	for _, r := range s.requests {
		got = append(got, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	}
	if !slices.Equal(got, []string{"k", "k", "k", "kk"}) {
		t.Errorf("got %q", got)
	}

	s = serve(t, "openai-chat", ok)
	s.cfg.Providers["p"] = config.Provider{BaseURL: s.url, APIKeyCommand: "echo " + key + "; echo the vault is locked >&2; exit 3"}
	s.mustFail(t, 0, "api_key_command", "exit status 3", "the vault is locked")
}
