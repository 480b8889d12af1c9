//go:build unix

package policy

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/tool"
)

// newPolicy returns the policy for a repository in base/home/project, with base/added and base/temp beside the home.
func newPolicy(t testing.TB, env ...string) (p *Policy, base string) {
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	setup := exec.Command("sh", "-ec", `mkdir -p home/project/src/bin home/project/vendor/node_modules added temp; git init -q added; cd home/project
		git init -q; printf 'build/\n*.db\n.env\n' | tee ../../added/.gitignore >.gitignore; touch vendor/node_modules/a; git add -A`)
	setup.Dir, setup.Env = base, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + base}
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	for i := range env {
		env[i] = strings.ReplaceAll(env[i], "BASE", base)
	}
	layout := Layout{Root: base + "/home/project", Home: base + "/home", Environ: env, Build: true}
	layout.Added, layout.Write = []string{base + "/added"}, []string{base + "/temp"}
	deny, _ := access.ParseRules([]string{"fs_read(payroll.csv)"})
	engine := access.Engine{Deny: deny, UserHome: layout.Home, Added: layout.Added, Environ: setup.Env}
	return New(NewAreas(layout), engine.For(tool.Call{Root: layout.Root})), base
}

func (p *Policy) expect(t *testing.T, want Class, use Use, names string) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		use.Path = filepath.Join(p.Root, name)
		if filepath.IsAbs(name) {
			use.Path = name
		}
		use.Dir = strings.HasSuffix(name, "/")
		use.Path = filepath.Clean(use.Path)
		if got := p.Classify(use); got != want {
			t.Errorf("%+v is of class %d, want %d", use, got, want)
		}
	}
}

func TestReading(t *testing.T) {
	p, _ := newPolicy(t)
	read := Use{Op: Read}
	p.expect(t, Free, read, `a.go .git/config .env.example /usr/bin/env /etc/passwd ../.gitconfig ../.cargo/bin/cargo ../.npm/a
		../ / ../.cache/ ../go.work ../../temp/.env ../../added/a node_modules/a/test.key`)
	p.expect(t, Secret, read, ".env build/.env ../.ssh/id_rsa ../.cargo/credentials.toml ../.nvm/.env ../../added/.env")
	p.expect(t, Outside, read, "../.bashrc ../Documents/ ../.cache/other/ ../.cache/other/a ../project2/a /var/log/syslog /tmp/others /home/other/go.work")
	p.expect(t, Restricted, read, "payroll.csv build/payroll.csv")
	p.expect(t, Incidental, read, "../.config/go/telemetry/mode")
	p.expect(t, Secret, Use{Op: Read, Private: true}, "/etc/shadow")
	p.expect(t, Free, Use{Op: Read, Maker: EarlierCommand}, "/tmp/own")
}

func TestChanging(t *testing.T) {
	p, _ := newPolicy(t)
	create, modify := Use{Op: Create}, Use{Op: Modify}
	p.expect(t, Free, create, `build/a.o build/CMakeFiles/a new.db __pycache__/a.pyc node_modules/a/.claude/b
		.git/objects/ab/ .git/objects/ab/cdef .git/objects/ab/tmp_obj_x .git/index.lock ../.cache/ ../.cache/go-build/a /tmp/new
		../.cargo/.package-cache`)
	p.expect(t, Output, create, "build/ build/a src/build/a ../../added/build/a build/dep/.git/ build/dep/.git/hooks/a.sample build/config")
	p.expect(t, Output, modify, "build/a")
	p.expect(t, Free, Use{Op: Modify, Maker: ThisCommand}, "build/a")
	p.expect(t, Protected, create, "build/dep/.git build/dep/.git/config node_modules/a/.git/hooks/a build/dep/.git/commondir")
	p.expect(t, Edit, create, "a.go build dist/a .env ../../added/a")
	p.expect(t, Edit, modify, "old.db src/bin/local.db vendor/node_modules/a")
	p.expect(t, Index, modify, ".git/index .git/modules/a/index sub/.git/index")
	p.expect(t, History, modify, `.git/HEAD .git/objects/ab/cdef .git/refs/heads/config .git/refs/heads/index .git/packed-refs
		.git/modules/a/refs/heads/index .git/worktrees/other/index ../../added/.git/HEAD`)
	p.expect(t, Protected, create, `.git/hooks/a .GIT/hooks/a .git/config.lock .git/modules/a/b/config .git/worktrees/a/commondir sub/.git
		.kcode/ .claude/node_modules/a a/.mcp.json .git/objects/info/alternates ../../added/.kcode/a`)
	p.expect(t, Protected, Use{Op: Create, Link: true}, ".git/modules/a")
	p.expect(t, Outside, create, "../.bashrc ../.cargo/bin/a ../.cargo/config.toml ../go/bin/a ../.gitconfig ../.npm /usr/bin/a /tmp/.git /tmp/a/b")
	p.expect(t, Outside, modify, "/tmp/others /tmp/")
	p.expect(t, Incidental, create, "/usr/lib/python3/json/__pycache__/ ../miniconda3/lib/python3/__pycache__/os.pyc.140 /tmp/env/__pycache__/")
}

func TestAVariableOpensNoMoreThanItMeansTo(t *testing.T) {
	p, base := newPolicy(t, "GOCACHE=BASE/home", "GOMODCACHE=/", "PIP_CACHE_DIR=BASE/home/project/src", "UV_CACHE_DIR=/tmp",
		"CCACHE_DIR=relative", "PATH=BASE/home:BASE/home/bin:.:", "TMPDIR=BASE/home", "CARGO_TARGET_DIR=BASE/shared")
	p.expect(t, Outside, Use{Op: Read}, "../.bashrc /var/log/syslog")
	p.expect(t, Outside, Use{Op: Create}, "../new ../bin/a /new")
	p.expect(t, Free, Use{Op: Read}, "../bin/a")
	for _, dir := range p.Writable() {
		if within(dir, p.Root) || within(p.Root, dir) || !filepath.IsAbs(dir) {
			t.Errorf("%s is writable", dir)
		}
	}
	if !slices.Contains(p.Writable(), base+"/shared") {
		t.Errorf("the cache that was named is not among %q", p.Writable())
	}
}

// FuzzClassify holds the policy to what it must never free, whatever the path.
func FuzzClassify(f *testing.F) {
	for name := range strings.FieldsSeq(`a build/a .git/hooks/a .git/objects/ab/cd .kcode/build/a build/.git/config ../.ssh/a ../.npm/a .env
		node_modules/../.git/config .Git/modules/objects/hooks/tmp_a ../../temp/a a/.git/index x.db/.mcp.json ../project2/build/a`) {
		f.Add(name, uint8(Modify), false, uint8(Somebody))
		f.Add(name, uint8(Create), true, uint8(ThisCommand))
	}
	p, base := newPolicy(f)
	f.Fuzz(func(t *testing.T, name string, op uint8, dir bool, maker uint8) {
		use := Use{Op: Op(op % 5), Path: filepath.Join(p.Root, name), Dir: dir, Maker: Maker(maker % 3)}
		if strings.ContainsRune(name, 0) || !within(base, use.Path) || p.Classify(use) != Free {
			return
		}
		names := strings.Split(strings.ToLower(strings.TrimPrefix(use.Path, p.Root+"/")), "/")
		inProject := within(p.Root, use.Path)
		named := func(name string) bool { return slices.Contains(names, name) }
		switch {
		case named("payroll.csv"):
			t.Errorf("a denied file is free: %+v", use)
		case use.Op == Read:
			if inProject && !dir && filepath.Base(use.Path) == ".env" && use.Maker != ThisCommand && !named("node_modules") && !named("site-packages") {
				t.Errorf("a secret is free: %+v", use)
			}
		case inProject && (hasWord(".kcode .claude .mcp.json", names[0]) || names[0] == ".git" && (named("hooks") || named("refs"))):
			t.Errorf("a protected file is free: %+v", use)
		case inProject && names[0] == ".git" && use.Op == Remove && isHex(names[len(names)-1]) && !named("lfs"):
			t.Errorf("an object is free to remove: %+v", use)
		case inProject && len(names) == 1 && !dir && use.Op != Create && use.Maker == Somebody:
			t.Errorf("the user's file is free: %+v", use)
		case within(p.Home, use.Path) && !inProject && !p.Overlaps(use.Path) && !strings.Contains(cacheFiles, filepath.Base(use.Path)):
			t.Errorf("a file of the home is free: %+v", use)
		}
	})
}

func TestWithoutSecrets(t *testing.T) {
	kept := strings.Fields(`PATH=/bin PWD=/ OLDPWD=/ GIT_AUTHOR_NAME=a XAUTHORITY=a SSH_AUTH_SOCK=a GIT_CONFIG_KEY_0=a KEYBOARD=a
		TOKENIZERS_PARALLELISM=1 GOPROXY=https://a.test DATABASE_URL=postgres://me@db/a AWS_SECRET_ACCESS_KEY=wanted
		REGISTRY=http://localhost:4873/@scope MIRROR=http://[::1]:80/@a MODULE=https://a.test/b:c@v1 ORIGIN=ssh://git@a.test:22/a`)
	gone := strings.Fields(`GITHUB_TOKEN=a stripe_key=a PGPASSWORD=a MYSQL_PWD=a npm_config__authToken=a CLIENT_SECRET=a SENTRY_DSN=a
		REDIS_URL=redis://:a@db GOOGLE_APPLICATION_CREDENTIALS=a A=postgres://me:50%^@db/a B=mysql://me:a/b#c@db C=amqp://me@a.test:a@db
		D=mongodb://me:a@one:1,two:2/a E=https://a.test,https://me:a@b.test F=jdbc:mysql://me:a@db G=jdbc:postgresql://db/a?user=me&Password=a`)
	if got := WithoutSecrets(slices.Concat(gone, kept), []string{"AWS_*"}); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}

func TestLoginsInSettings(t *testing.T) {
	for line, want := range map[string]bool{
		"//a.test/:_authtoken=a": true, "index-url = https://me:a@a.test/simple": true, "<password>a</password>": true, `user = "me:a"`: true,
		`bundle_gems__a__test: "me:a"`: true, "# token = a": false, "registry=https://a.test/@scope": false, "url = ssh://git@a.test/a": false,
	} {
		if isLogin(line) != want {
			t.Errorf("%s: want %v", line, want)
		}
	}
}

func TestSecretsAmongOtherProgramsSettings(t *testing.T) {
	p, base := newPolicy(t)
	p.expect(t, Secret, Use{Op: Read}, "/etc/app/.env /opt/app/secrets.yml")
	p.expect(t, Free, Use{Op: Read}, "/opt/app/bin/app /usr/local/go/src/testdata/a.key")
	if err := os.Chmod(base+"/added", 0o750); err != nil {
		t.Fatal(err)
	}
	if !inPrivateFolder(base+"/added/.git/HEAD", base) || inPrivateFolder(base+"/added", base) {
		t.Error("want only what lies in the private folder to be private")
	}
}

func TestIgnoredFilesBesideOthers(t *testing.T) {
	p, _ := newPolicy(t)
	for name, text := range map[string]string{"a.db": "", "a.txt": "", ".gitignore": "*.db\n_/\n"} {
		if err := os.WriteFile(filepath.Join(p.Root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	p.expect(t, Free, Use{Op: Create}, "a.db-journal a.db-wal a.db-shm")
	p.expect(t, Edit, Use{Op: Create}, "a.txt-wal none.db-wal .husky/_/post-checkout")
	p.expect(t, Edit, Use{Op: Remove}, "a.db-wal")
}

func TestWhichOfGitsSettingsAreInert(t *testing.T) {
	for text, want := range map[string]bool{
		"[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://a.test/a\n": true,
		"[core]\n\tfsmonitor = a\n": false, "[core] fsmonitor = a\n": false, "[core] pager = a[b]\n": false, "[include]\npath = a": false,
		"[remote \"a\"]\nurl = ext:\":\"a": false, "[core]\nbare = \\\n[user]\nname": false, "[core]\rpager = a]": false,
	} {
		if onlyInertSettings(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

// FuzzInertSettings has git read each text that passes, and name no setting beyond the list.
func FuzzInertSettings(f *testing.F) {
	f.Add("[core]\n\tbare = false\n[remote \"a b\"]\n\turl = \"a\" # b\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !onlyInertSettings(text) {
			return
		}
		list := exec.Command("git", "config", "--file", "-", "--name-only", "--list")
		list.Stdin = strings.NewReader(text)
		out, _ := list.Output() // git obeys nothing of a file that it cannot read
		for name := range strings.Lines(string(out)) {
			parts := strings.Split(strings.TrimSpace(name), ".")
			if len(parts) > 2 {
				parts = []string{parts[0], "*", parts[len(parts)-1]}
			}
			if !hasWord(inertSettings, strings.Join(parts, ".")) {
				t.Errorf("%q sets %s", text, name)
			}
		}
	})
}
