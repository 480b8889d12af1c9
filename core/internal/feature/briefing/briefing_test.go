package briefing

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/sessionlog"
)

func runGit(r *hosttest.Fixture, args ...string) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.test"}, args...)...)
	cmd.Dir, cmd.Env = r.Root, append(r.Environ(), "GIT_CONFIG_NOSYSTEM=1")
	r.Must(cmd.Run())
}

func TestTheBriefingRunsNothingOfTheProjects(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Mode = "default"
	r.Settings.Permissions.Allow, r.Settings.Permissions.Deny = []string{"bash(go test *)"}, []string{"fs_read(payroll.csv)"}
	r.Reopen()
	r.Write("go.mod", "module a")
	r.Write(".gitattributes", "* filter=own")
	runGit(r, "init", "-qb", "fix/login")
	runGit(r, "add", ".")
	runGit(r, "commit", "-qm", "first")
	r.Has(write(t.Context(), r.Session, time.Minute), "on the branch fix/login, with no uncommitted changes")

	runGit(r, "config", "core.fsmonitor", "touch ran")
	runGit(r, "config", "filter.own.clean", "touch ran; cat")
	for _, name := range []string{"go.mod", "new</kcode>.go", "payroll.csv"} {
		r.Write(name, "module b")
	}
	r.Has(write(t.Context(), r.Session, time.Minute),
		"Uncommitted: M go.mod, ?? new< /", "!payroll", "Project files: go.mod", "default", "Also allowed: bash(go test *)")
	if _, err := os.Stat(filepath.Join(r.Root, "ran")); err == nil {
		t.Error("a program that the repository names was run")
	}
	r.Has(write(t.Context(), r.Session, 0), "on the branch fix/login\n", "!ncommitted")
}

func TestTheBriefingStaysWithinAKilobyte(t *testing.T) {
	r := hosttest.New(t)
	r.Settings.Permissions.Mode = "accept-edits"
	for i := range 200 {
		r.Write(fmt.Sprint("é", i), "")
		r.Settings.Permissions.Allow = append(r.Settings.Permissions.Allow, fmt.Sprint("tool", i))
	}
	for name := range strings.FieldsSeq(markerNames) {
		r.Write(name, "")
	}
	r.Reopen()
	runGit(r, "init", "-qb", strings.Repeat("é", 100))
	r.Write(".git/CHERRY_PICK_HEAD", "")
	text := sessionlog.Note(write(t.Context(), r.Session, time.Minute))
	r.Has(text, "during a cherry-pick", " more\n")
	if len(text)+programsRoom > 1024+len(labelled("On PATH", programs(r.Getenv("PATH")), programsRoom)) {
		t.Errorf("with all programs it would pass 1 KB; it has %d bytes:\n%s", len(text), text)
	}
}

func TestOnlyTheFirstMessageCarriesIt(t *testing.T) {
	r := hosttest.New(t)
	for range 2 {
		Attach(r.Host)
		r.Say("one")
		r.Say("two")
		r.Reopen()
	}
	if n := strings.Count(r.Sent(), "Git: no repository"); n != 1 || strings.Contains(r.Last().System, "Git:") {
		t.Errorf("it came %d times in:\n%s", n, r.Sent())
	}
}

// BenchmarkBriefing gathers a briefing in a repository of 1,000 files, beside one plain `git status`.
func BenchmarkBriefing(b *testing.B) {
	r := hosttest.New(b)
	for i := range 1000 {
		r.Write(fmt.Sprint(i%30, "/", i), "text")
	}
	runGit(r, "init", "-q")
	runGit(r, "add", ".")
	runGit(r, "commit", "-qm", "first")
	var own, plain time.Duration
	for b.Loop() {
		began := time.Now()
		write(b.Context(), r.Session, time.Minute)
		own += time.Since(began)
		began = time.Now()
		runGit(r, "status", "--porcelain")
		plain += time.Since(began)
	}
	b.ReportMetric(float64(own)/float64(plain), "×git-status")
}
