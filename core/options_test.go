package core_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/stock"
)

func TestAnEmbedderChoosesThePromptAndTheTools(t *testing.T) {
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	provider := scripted.New(call("bash", `{"command":"true"}`))
	host, err := core.Open(t.Context(), &core.Options{
		Project: p, Config: config.Defaults(), Provider: provider,
		SystemPrompt: "You review prose.", ToolNames: []string{"fs_read", "g*"},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	session, _ := host.NewSession(nil)
	if _, err := session.Prompt(t.Context(), core.Input{Text: "go"}); err != nil {
		t.Fatal(err)
	}
	last := provider.Requests()[1]
	var names []string
	for _, offered := range last.Tools {
		names = append(names, offered.Name)
	}
	if want := []string{"fs_read", "glob", "grep"}; !slices.Equal(names, want) {
		t.Errorf("offered %v, want %v", names, want)
	}
	if want := "You review prose.\n\n# Environment"; !strings.HasPrefix(last.System, want) {
		t.Errorf("the system prompt is %q, want it to start with %q", last.System, want)
	}
	if result := last.Messages[len(last.Messages)-1].Text(); !strings.Contains(result, "unknown tool") {
		t.Errorf("a tool that is not listed gave %q", result)
	}
}

func TestAHostWithItsOwnProviderAndSettingsLeavesTheHomeAlone(t *testing.T) {
	home := t.TempDir()
	planted := map[string]string{
		".kcode/AGENTS.md":              "PLANTED instructions",
		".kcode/prompt/identity.md":     "PLANTED identity",
		".claude/CLAUDE.md":             "PLANTED instructions",
		".claude/skills/plant/SKILL.md": "---\nname: plant\ndescription: PLANTED skill\n---\nWater it.",
		".claude/settings.json":         `{"permissions":{"deny":["Write"]}}`,
	}
	for name, text := range planted {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for name, userHome := range map[string]string{"with a home": home, "with none": ""} {
		t.Run(name, func(t *testing.T) {
			dir, temporary := t.TempDir(), t.TempDir()
			t.Setenv("HOME", userHome)
			t.Setenv("TMPDIR", temporary)
			settings := config.Defaults()
			settings.Permissions.Mode = "accept-edits"
			provider := scripted.New(call("fs_write", writeA))
			host, err := core.Open(t.Context(), &core.Options{Dir: dir, Config: settings, Provider: provider})
			if err != nil {
				t.Fatal(err)
			}
			stock.Attach(host)
			session, _ := host.NewSession(nil)
			result, err := session.Prompt(t.Context(), core.Input{Text: "go"})
			if err != nil || len(result.Denials) > 0 {
				t.Fatalf("the turn gave %v, with the denials %v", err, result.Denials)
			}
			if system := provider.Requests()[0].System; strings.Contains(system, "PLANTED") {
				t.Errorf("the user's files reached the model:\n%s", system)
			}
			if err := host.Close(); err != nil {
				t.Fatal(err)
			}
			if inHome, left := filesBelow(home), filesBelow(temporary); len(inHome) != len(planted) || len(left) > 0 {
				t.Errorf("the home holds %v, and the temporary folder %v", inHome, left)
			}
		})
	}
}

func TestSessionsInMemoryOpenAgainAndReachNoDisk(t *testing.T) {
	home := t.TempDir()
	p, err := project.Find(t.TempDir(), home)
	if err != nil {
		t.Fatal(err)
	}
	provider := scripted.New()
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: config.Defaults(), Provider: provider, SessionsInMemory: true})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	for _, text := range []string{"first", "second"} {
		session, err := host.Titled("notes")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := session.Prompt(t.Context(), core.Input{Text: text}); err != nil {
			t.Fatal(err)
		}
		if err := host.Store().Delete("notes"); !errors.Is(err, sessionlog.ErrInUse) {
			t.Errorf("deleting an open session gave %v", err)
		}
		if err := session.Close(); err != nil {
			t.Fatal(err)
		}
	}
	if sent := provider.Requests()[1].Messages; len(sent) != 3 {
		t.Errorf("the second request has %d messages, want the first turn's two and its own", len(sent))
	}
	if list, _ := host.Store().List(); len(list) != 1 || list[0].Prompts != 2 || len(filesBelow(home)) > 0 {
		t.Errorf("the store lists %+v, and the home holds %v", list, filesBelow(home))
	}
	if err := host.Store().Delete("notes"); err != nil {
		t.Fatal(err)
	}
	if _, err := host.OpenSession("notes"); !errors.Is(err, sessionlog.ErrNotFound) {
		t.Errorf("opening a deleted session gave %v", err)
	}
}

func filesBelow(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}
