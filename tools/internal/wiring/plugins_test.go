package wiring

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	agent, err := (&Setup{Project: p, Environ: []string{}}).Open(t.Context(), nil)
	check(err)
	host := agent.Host
	defer host.Close()
	check(host.Ready(t.Context()))
	names := []string{"quit", "exit", "theme"}
	for _, c := range host.Commands() {
		if !c.Replaceable {
			names = append(append(names, c.Name), c.Aliases...)
		}
	}
	dir := t.TempDir()
	check(os.Mkdir(filepath.Join(dir, "commands"), 0o700))
	check(os.WriteFile(filepath.Join(dir, "plugin.toml"), []byte("name = 'p'\nversion = '1.0.0'\nkind = 'Content'"), 0o600))
	for _, name := range names {
		check(os.WriteFile(filepath.Join(dir, "commands", name+".md"), []byte("Do it."), 0o600))
	}
	_, err = plugin.Validate(t.Context(), dir, nil, TestHostOptions(p.Home, host.Config()))
	for _, name := range names {
		if !strings.Contains(fmt.Sprint(err), "the command /"+name+",") {
			t.Errorf("a plugin may have /%s", name)
		}
	}
}
