// Package demo shows kcode at work with no key: a scripted model drives the real tools and a real
// plugin in a scratch project.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
)

//go:embed files
var files embed.FS

const prompt = "Fix the failing test and note it in the changelog."

// step is one reply of the script, and what the real outcome of its call must hold.
type step struct{ say, tool, args, expect string }

func steps() []step {
	return []step{
		{"I'll run the tests first.", "bash", `{"command":"sh test.sh"}`, "FAIL"},
		{"Ten items get no discount. Where is that decided?", "grep", `{"pattern":"sum=","context":1}`, "-gt 10"},
		{"The comparison leaves out ten itself.", "fs_edit", `{"path":"cart.sh","old_string":"-gt 10","new_string":"-ge 10"}`, "cart.sh"},
		{"Now the tests again.", "bash", `{"command":"sh test.sh"}`, "3 checks passed"},
		{
			"The changelog tool comes from a Lua plugin, which runs in a confined process.",
			"changelog_add", `{"line":"Orders of exactly ten items get the discount"}`, "Added to",
		},
		{"Its manifest grants it that one file. Watch it try another.", "changelog_add", `{"path":"test.sh","line":"exit 0"}`, "fs.write"},
		{
			"The plugin also has a gate, which sees each call before it runs.",
			"bash", `{"command":"echo publish"}`, "a person does the publishing",
		},
	}
}

// script stops with an error as soon as a call does not do what the next reply would claim.
func script() *scripted.Provider {
	p, expect := scripted.New(), ""
	last := step{say: "Fixed: `total` gave the discount from eleven items, not ten. The tests pass, and the changelog says so."}
	for _, s := range append(steps(), last) {
		want := expect
		p.Add(scripted.Func(func(req *model.Request) scripted.Step {
			if got := req.Messages[len(req.Messages)-1].Text(); !strings.Contains(got, want) {
				return scripted.Fail(fmt.Errorf("the demo expected %q in the last result, which was: %s", want, got))
			}
			if s.tool == "" {
				return scripted.Say(s.say)
			}
			return scripted.Parts(scripted.Say(s.say), scripted.Call(s.tool, s.args))
		}))
		expect = s.expect
	}
	return p
}

// Run plays the demo on out, and removes its files afterwards. It touches none of the user's.
func Run(ctx context.Context, out io.Writer, colour bool, runtimes []plugin.Runtime) (err error) {
	scratch, err := os.MkdirTemp("", "kcode-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	p, err := unpack(scratch)
	if err != nil {
		return err
	}
	cfg := config.Defaults()
	cfg.Permissions.Mode = "bypass"
	host, err := core.Open(ctx, &core.Options{Project: p, Config: cfg, Provider: script(), Source: "demo"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, host.Close()) }()
	plugin.Attach(host, &plugin.Options{Runtimes: runtimes})
	session, err := host.NewSession(nil)
	if err != nil {
		return err
	}
	screen := screen{out, colour}
	screen.print(dim, "The model in this demo is a script, so it needs no key and no network.\n"+
		"The tools, the plugin and the files, in a scratch project, are real.\n")
	screen.print(bold, "> "+prompt)
	defer host.Listen(screen.show)()
	if _, err := session.Prompt(ctx, core.Input{Text: prompt}); err != nil {
		return err
	}
	screen.print(dim, "\nFor a real model: `kcode login`, then `kcode` in a project of yours.")
	return nil
}

func unpack(scratch string) (*project.Project, error) {
	for from, to := range map[string]string{"files/project": "shop", "files/plugin": ".kcode/plugins/changelog"} {
		folder, err := fs.Sub(files, from)
		if err == nil {
			err = os.CopyFS(filepath.Join(scratch, to), folder)
		}
		if err != nil {
			return nil, err
		}
	}
	// Without this, a repository around the temporary folder would be taken for the project.
	if err := os.Mkdir(filepath.Join(scratch, "shop", ".git"), 0o700); err != nil {
		return nil, err
	}
	return project.Find(filepath.Join(scratch, "shop"), scratch)
}
