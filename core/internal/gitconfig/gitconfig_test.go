package gitconfig

import (
	"slices"
	"strings"
	"testing"
)

const sample = "\ufeff[Core]\r\n\texcludesFile = \"~/a #b\" ; why\r\n\t# pager = less\r\n\tbare\r\n" +
	"[includeIf \"gitdir:~/[ab]/\"] path = work\n[include]\npath=one\npath = two"

func TestSettings(t *testing.T) {
	var got []string
	for key, value := range Settings(sample) {
		got = append(got, key+"="+value)
	}
	want := []string{"core.excludesfile=~/a #b", "includeif.*.path=work", "include.path=one", "include.path=two"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add(sample)
	f.Add("[a] token = b\nurl = https://a:b@c/")
	f.Fuzz(func(t *testing.T, text string) {
		if cleaned := WithoutLogins(text); len(cleaned) > len(text) {
			t.Errorf("it grew to %q", cleaned)
		}
		for key, value := range Settings(text) {
			if !strings.Contains(key, ".") || len(value) > len(text) {
				t.Errorf("%q = %q", key, value)
			}
		}
	})
}

func TestLoginsAreTakenOut(t *testing.T) {
	for text, want := range map[string]string{
		"\turl = https://ada:p@ss@example.com/a@b.git\r\n":                   "\turl = https://example.com/a@b.git\r\n",
		`[url "https://ghp_0123456789abcdefghij@example.com/"]`:              `[url "https://example.com/"]`,
		"[http \"https://example.com/\"]\n\tExtraHeader = A: b\n\tx = 1\n":   "[http \"https://example.com/\"]\n\n\tx = 1\n",
		"[github] oauth-token = a\\\r\nb\\\nc\nuser = ada":                   "[github]\nuser = ada",
		"helper = \"!f() { echo password=a; }; f\"\n# smtpPass = a\nx = 1\n": "\n\nx = 1\n",
	} {
		if got := WithoutLogins(text); got != want || !HoldsLogin(text) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
	const plain = "url = https://ada@example.com:8443/a\nurl = ssh://a-rather-long-name-of-a-user@example.com/a\n" +
		"extraheader =\naskpass = ask\nhelper = store\n[branch \"token\"]\nmerge = refs/heads/password\n"
	if HoldsLogin(plain) || HoldsLogin(sample) {
		t.Errorf("settings with no login became %q", WithoutLogins(plain+sample))
	}
}
