package secret

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichFilesAreSecret(t *testing.T) {
	const login = "[github]\n\ttoken = a\n"
	const key, certificate = "-----BEGIN OPENSSH PRIVATE KEY-----\nabc\n", "-----BEGIN CERTIFICATE-----\nabc\n"
	type files map[string]string
	named := func(names string) files {
		all := files{}
		for name := range strings.FieldsSeq(names) {
			all[name] = "text"
		}
		return all
	}
	for _, c := range []struct {
		want  bool
		files files
	}{
		{true, named(".env .ENV.Local a/.env.production .envrc prod.env id_rsa id_ed25519_work server.key example.com.key www.example.com.key")},
		{true, named(".kcode-draft-1f.tmp auth.json token.json a.p12 .netrc .npmrc .aws/credentials gcp-credentials.json .ssh/id_example .kube/config terraform.tfstate b.pem")},
		{true, files{"deploy": key, "k.txt": "\n" + key, "both.pem": certificate + key, "p-123.json": `{"private_key": "` + key + `"}`}},
		{true, named("secrets.yaml.bak prod.env.old server.key.orig.bak .npmrc~ .env.dist.local secrets.prod.yaml credentials-prod.json")},
		{true, files{"server.crt": certificate + key, "a.pem.bak": certificate + key, "github.com": key, "host_key.prod": key}},
		{true, files{"marked": "\uFEFF" + key, "bag": "Bag Attributes\n" + key, "ec": "-----BEGIN EC PARAMETERS-----\nx\n" + key}},
		{true, files{"keys.txt": "# created: today\nAGE-SECRET-KEY-1ABC\n", "putty": "PuTTY-User-Key-File-3: ssh-rsa\n"}},
		{true, files{".git/config": "url = https://a:b@example.com", ".git/modules/a/config": "extraheader = a"}},
		{true, files{".gitconfig.local": login, "work.gitconfig": login, "dot_gitconfig": login, "gitconfig-work": "\ufeff# mine\r\n\r\n" + login}},
		{true, files{"git/config.work": login, "git/local.inc": login, "bare.git/config": login, ".git/modules/a/login.inc": login}},
		{false, files{".gitconfig": "[user]\nname = a", ".gitconfig.example": login, "gitconfig.py": "token = a", "git/config.py": "token = a"}},
		{false, files{"setup-gitconfig": "#!/bin/sh\n[ -n $1 ]\nTOKEN=$1", ".git/logs/refs/heads/new-config": "commit: token = a"}},
		{false, files{".git/config": "url = https://example.com", "config": "token = a"}},
		{false, files{"ca.crt": certificate, "der.cer": "binary", "example.com": "a zone", ".env.example.bak": "A=", "~": "x"}},
		{false, named(".env.example .env.local.sample .env-template example.env .env.d.ts id_rsa.pub .ssh/id_a.pub secrets.example.json")},
		{false, named("env.go credentials.py Makefile package.json .env/bin/python node_modules/a/test.key keyboard.json config")},
		{false, files{"ca.pem": certificate, "README": "Begin with\n" + key, "main.py": key}},
	} {
		for name, content := range c.files {
			file := filepath.Join(t.TempDir(), name)
			if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := Is(file); got != c.want {
				t.Errorf("Is(%s) = %v, want %v", name, got, c.want)
			}
			if Is(filepath.Dir(file)) {
				t.Errorf("the folder of %s counts as a secret", name)
			}
		}
	}
}
