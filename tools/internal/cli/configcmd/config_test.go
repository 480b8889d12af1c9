package configcmd_test

import (
	"strings"
	"testing"

	"kcode.invalid/kcode.git/tools/internal/cli"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

func TestSetNamesAProviderThatIsMissing(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(t.TempDir())
	for _, step := range []struct{ key, value, want string }{
		{"default_model", "local/m1", `no provider "local"`},
		{"fallback_model", "opnai/m1", `no provider "opnai"`},
		{"subagent.advisor_model", "other/m1", `no provider "other"`},
		{"default_model", "ollama/m1", ""},
		{"default_model", "m1", ""},
	} {
		var out strings.Builder
		env := &command.Env{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out}
		env.Environ = []string{"OLLAMA_HOST=127.0.0.1:0"}
		status := cli.Run(t.Context(), env, []string{"config", "set", step.key, step.value})
		if status != 0 || !strings.Contains(out.String(), step.want) || step.want == "" && out.Len() > 0 {
			t.Errorf("%s = %s: status %d, want %q in:\n%s", step.key, step.value, status, step.want, &out)
		}
	}
}
