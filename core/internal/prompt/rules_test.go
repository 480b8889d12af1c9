package prompt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// placeWith makes a home folder with a project in work/app.
func placeWith(t *testing.T, files map[string]string) Place {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	root := filepath.Join(home, "work", "app")
	return Place{
		UserHome: home, Home: filepath.Join(home, ".kcode"), Claude: filepath.Join(home, ".claude"), Codex: filepath.Join(home, ".codex"),
		Above: []string{home, filepath.Dir(root)}, Root: root, Dir: root, Hidden: func(string) bool { return false },
	}
}

// marks returns the words that start with "=".
func marks(text string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool { return !strings.HasPrefix(word, "=") }), " ")
}

func TestInstructionsComeFromEveryPlaceInOrderAndOnce(t *testing.T) {
	text, _, problems := Instructions(placeWith(t, map[string]string{
		".codex/AGENTS.md": "=codex", ".claude/CLAUDE.md": "=claude", ".claude/rules/a.md": "=own-rule", ".kcode/AGENTS.md": "=claude",
		"work/CLAUDE.md": "=above", "work/app/AGENTS.override.md": "=override", "work/app/AGENTS.md": "=overridden",
		"work/app/CLAUDE.md": "=project", "work/app/.claude/CLAUDE.md": "=project", "work/app/CLAUDE.local.md": "=local",
		"work/app/.claude/rules/go/b.MD": "\uFEFF---\r\ndescription: =front\r\n---\r\n=rule",
		"work/app/.claude/rules/c.md":    "---\npaths: src/**\n---\n=later",
	}))
	if got, want := marks(text), "=codex =claude =own-rule =above =override =project =rule =local"; got != want || problems != nil {
		t.Errorf("got %q and %v, want %q", got, problems, want)
	}
}

func TestARuleWithPathsComesWithAMatchingFile(t *testing.T) {
	place := placeWith(t, map[string]string{
		".claude/rules/own.md":               "---\npaths: **/*.go\n---\n=own",
		"work/app/.claude/rules/list.md":     "---\npaths:\n  - \"docs/\"\n  - src/**/*.{ts,tsx} # types\nother:\n  - a.go\n---\n=list",
		"work/app/.claude/rules/flow.md":     "---\npaths: [\"*.sql\", 'db/*']\n---\n=flow",
		"work/app/web/.claude/rules/near.md": "---\npaths: ui/*.css\n---\n=near",
	})
	for file, want := range map[string]string{
		"a.go": "=own", "src/x/y.tsx": "=list", "docs/a/b.md": "=list", "lib/q.sql": "=flow", "web/ui/a.css": "=near", "ui/a.css": "", "y.tsx": "",
	} {
		text, _, problems := FileInstructions(place, []string{filepath.Join(place.Root, file)}, func(string) bool { return false })
		if marks(text) != want || problems != nil {
			t.Errorf("%s: got %q and %v, want %q", file, text, problems, want)
		}
	}
}

func TestAProjectsRulesCannotLeadOutOfIt(t *testing.T) {
	place := placeWith(t, map[string]string{"private/a.md": "=private", "work/app/.claude/CLAUDE.md": "=project"})
	if err := os.Symlink(filepath.Join(place.UserHome, "private"), filepath.Join(place.Root, ".claude", "rules")); err != nil {
		t.Skip(err)
	}
	if text, _, problems := Instructions(place); marks(text) != "=project" || len(problems) != 1 {
		t.Errorf("got %q and %v", text, problems)
	}
}

func FuzzRuleText(f *testing.F) {
	f.Add("---\npaths: [\n  \"a/{b,c}\",\n]\n---\ntext")
	f.Fuzz(func(t *testing.T, text string) {
		front, body := cutFrontMatter(text)
		if slices.Contains(globsIn(front), "") || !strings.HasSuffix(ruleText(text), body) {
			t.Fatalf("got %q and %q", globsIn(front), ruleText(text))
		}
	})
}
