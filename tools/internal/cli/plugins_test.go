package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
)

func TestValidateRefusesEachCommandThatTheProgramHas(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Find(t.TempDir(), t.TempDir())
	check(err)
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: config.Defaults(), Environ: []string{}})
	check(err)
	defer host.Close()
	check((&app{found: p, stderr: io.Discard}).attach(host, "headless"))
	check(host.Ready(t.Context()))
	names := []string{"quit", "exit", "theme"}
	for _, command := range host.Commands() {
		if !command.Replaceable {
			names = append(append(names, command.Name), command.Aliases...)
		}
	}
	dir := t.TempDir()
	check(os.Mkdir(filepath.Join(dir, "commands"), 0o700))
	check(os.WriteFile(filepath.Join(dir, "plugin.toml"), []byte("name = 'p'\nversion = '1.0.0'\nkind = 'Content'"), 0o600))
	for _, name := range names {
		check(os.WriteFile(filepath.Join(dir, "commands", name+".md"), []byte("Do it."), 0o600))
	}
	_, err = plugin.Validate(t.Context(), dir, nil, rigOptions(p.Home, host.Config()))
	for _, name := range names {
		if !strings.Contains(fmt.Sprint(err), "the command /"+name+",") {
			t.Errorf("a plugin may have /%s", name)
		}
	}
}
