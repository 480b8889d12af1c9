//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// recipe is how one agent is set up and started, with its telemetry, updates and approvals off.
// In each text, $URL stands for the model's address and $PROJECT for the project's folder.
type recipe struct {
	// files are written under the home folder.
	files map[string]string
	env   []string
	// headless and confined come before the prompt. confined is nil for an agent with no sandbox of its own here.
	headless, confined, terminal []string
	// shellTool runs a command, which takes the place of %q in shellArgs.
	shellTool, shellArgs string
}

var recipes = map[string]recipe{
	"kcode": {
		files: map[string]string{".kcode/config.toml": `default_model = "bench/m1"
providers.bench = { api = "anthropic", base_url = "$URL", api_key_env = "BENCH_KEY" }`},
		headless:  []string{"--permission-mode", "bypass", "-p"},
		confined:  []string{"--permission-mode", "accept-edits", "-p"},
		shellTool: "bash", shellArgs: `{"command":%q}`,
	},
	"codex": {
		files: map[string]string{".codex/config.toml": `model_provider = "bench"
model = "m1"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
[model_providers.bench]
name = "bench"
wire_api = "responses"
base_url = "$URL/v1"
env_key = "BENCH_KEY"
[projects."$PROJECT"]
trust_level = "trusted"
[analytics]
enabled = false
[features]
apps = false
plugins = false
daemon_auto_start = false`},
		headless: []string{"exec"},
		confined: []string{"exec", "--sandbox", "workspace-write"},
		// With a daemon, most of its memory would be outside the process tree.
		terminal: []string{"--no-daemon"},
		// A login shell would add the time of this system's profile.
		shellTool: "exec_command", shellArgs: `{"cmd":%q,"login":false}`,
	},
	"claude": {
		files: map[string]string{".claude.json": `{"projects":{"$PROJECT":{"hasTrustDialogAccepted":true}},"hasCompletedOnboarding":true}`},
		env: []string{
			"ANTHROPIC_MODEL=m1", "ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_AUTH_TOKEN=none",
			"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		},
		headless:  []string{"--allowedTools", "Bash", "--permission-mode", "acceptEdits", "-p"},
		shellTool: "Bash", shellArgs: `{"command":%q}`,
	},
	"pi": {
		files: map[string]string{
			".pi/agent/settings.json": `{"defaultModel":"m1","defaultProvider":"bench","enableInstallTelemetry":false}`,
			".pi/agent/models.json": `{"providers":{"bench":
				{"api":"anthropic-messages","baseUrl":"$URL","apiKey":"BENCH_KEY","models":[{"id":"m1"}]}}}`,
		},
		env:       []string{"PI_TELEMETRY=0", "PI_OFFLINE=1", "PI_SKIP_VERSION_CHECK=1"},
		headless:  []string{"-p"},
		shellTool: "bash", shellArgs: `{"command":%q}`,
	},
}

// agent is one program that is being measured.
type agent struct {
	recipe
	name, binary  string
	root, project string
	environ       []string
	model         *modelServer
	samples       map[figure][]float64
}

func newAgent(name, binary, root string) (*agent, error) {
	r, known := recipes[name]
	if !known {
		return nil, fmt.Errorf("there is no recipe for %q; the agents are kcode, codex, claude and pi", name)
	}
	binary, err := filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	a := &agent{recipe: r, name: name, binary: binary, root: root, project: filepath.Join(root, "project")}
	a.model = newModelServer(r.shellTool, r.shellArgs)
	a.samples = map[figure][]float64{}
	fill := strings.NewReplacer("$URL", a.model.URL, "$PROJECT", a.project).Replace
	home, temporary := filepath.Join(root, "home"), filepath.Join(root, "tmp")
	a.environ = []string{
		"HOME=" + home, "TMPDIR=" + temporary, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "SHELL=/bin/bash", "BENCH_KEY=none",
		// A network namespace does not hide the desktop's bus, on which an agent might find a keyring.
		"DBUS_SESSION_BUS_ADDRESS=disabled:",
	}
	for _, variable := range r.env {
		a.environ = append(a.environ, fill(variable))
	}
	for name, text := range r.files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(fill(text)), 0o600)); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(os.Mkdir(temporary, 0o700), os.Mkdir(a.project, 0o700)); err != nil {
		return nil, err
	}
	return a, a.command("git", "init", "--quiet").Run()
}

// command returns a program that runs in the agent's project, with its environment and no other.
func (a *agent) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = a.project, a.environ
	return cmd
}

func (a *agent) record(f figure, value float64) { a.samples[f] = append(a.samples[f], value) }
