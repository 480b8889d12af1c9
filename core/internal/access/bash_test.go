//go:build unix

package access_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
)

// The parser is not bash. These are corners of the grammar where the two could differ, and bash
// itself shows that each runs the command.
func TestWhatBashRunsIsNeverAllowedUnseen(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	w := newWorld(t)
	allowing, denying := access.Engine{Allow: w.rules("bash(echo *)")}, access.Engine{Deny: w.rules("bash(touch *)")}
	for _, script := range []string{
		`echo "${a:-'$(touch x)'}"`,
		"echo \"${a:-'`touch x`'}\"",
		"echo <<E\n${a:-'$(touch x)'}\nE",
		"echo `echo \\`touch x\\``",
		"echo \"`echo \\\"'\\\"; touch x; echo \\\"'\\\"`\"",
		"echo a # b \\\ntouch x",
		"echo a\\\\\ntouch x",
		"echo \"$\\\n(touch x)\"",
		"echo <<EOF\nEO\\\nF\ntouch x\nEOF",
		"echo <<'E'\na\\\nE\ntouch x\nE",
		"echo <<-E\n\tE\ntouch x\nE",
		"echo <<$'E'\nE\ntouch x\n$E",
		"echo <<\"a\\b\"\na\\b\ntouch x\nab",
		"echo $'\\''; touch x; echo \\'",
		"echo a\r#; touch x",
		"echo ''#; touch x",
		"echo $(echo)#; touch x",
		"echo ${a:-<(touch x)}",
		"echo ${a['$(touch x)']}",
		"echo $(('$(touch x)'))",
		"echo $((touch x) )",
		"t\\\nouch x",
		`echo "${a:+b}${PATH:+'$(touch x)'}"`,
		"echo $\\\n(touch x)",
		"echo <<E\n$\\\n(touch x)\nE",
		"echo <<E\n\\\nE\ntouch x\nE",
		"echo <<-EF\n\tE\\\nF\ntouch x\nEF",
		"echo \"${a:-'}\"'}\"; touch x; echo \"'\\\"\"",
	} {
		cmd := exec.Command("bash", "-c", script)
		cmd.Dir, cmd.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}
		out, _ := cmd.CombinedOutput()
		if _, err := os.Stat(filepath.Join(cmd.Dir, "x")); err != nil {
			t.Logf("this bash does not run %q: %s", script, out)
			continue
		}
		call := w.call("bash", script)
		if got := allowing.Judge(permission.Default, call, false); got.Outcome == permission.Allow {
			t.Errorf("an allow rule covers %q", script)
		}
		if got := denying.Judge(permission.Bypass, call, false); got.Outcome == permission.Allow {
			t.Errorf("a deny rule misses %q", script)
		}
	}
}
