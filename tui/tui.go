// Package tui is kcode's terminal interface: a front end for a [core.Host].
package tui

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/tui/internal/app"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/paste"
	"kcode.invalid/kcode.git/tui/internal/termrestore"
	"kcode.invalid/kcode.git/tui/internal/theme"
	"kcode.invalid/kcode.git/tui/internal/trust"
)

// ErrNoTerminal says that the input or the output is no terminal that can show the interface.
// It is for kcode's own modules, and may change in any release.
var ErrNoTerminal = errors.New(`the interactive interface needs a terminal; use kcode -p "PROMPT" to run without one`)

// Options set up [Run]. The zero value uses the process's terminal.
type Options struct {
	// Project, if set, is asked about before the host opens, when it has something to trust.
	Project *project.Project
	// Prompt is sent as soon as the interface is up.
	Prompt string
	// Input and Output default to the standard input and output.
	Input, Output *os.File
	// Environ tells what the terminal can do. Nil means the process's.
	Environ []string
}

// Run shows a session until the user quits or ctx ends, and leaves the terminal as it found it. On Unix
// that holds after a crash too, for which Run takes over [runtime/debug.SetCrashOutput] until it returns.
//
// open returns the first session, in a host that the caller closes afterwards. It is called after the trust
// question, and not at all if the user quits there. Run returns the session that was shown last, if any.
func Run(ctx context.Context, open func(context.Context) (*core.Session, error), opts *Options) (*core.Session, error) {
	o := *cmp.Or(opts, &Options{})
	o.Input, o.Output = cmp.Or(o.Input, os.Stdin), cmp.Or(o.Output, os.Stdout)
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	if !term.IsTerminal(o.Input.Fd()) || !term.IsTerminal(o.Output.Fd()) || o.getenv("TERM") == "dumb" {
		return nil, ErrNoTerminal
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP) // so that the caller still closes the host
	defer stop()
	if goOn, err := o.askTrust(ctx); !goOn || err != nil {
		return nil, err
	}
	session, err := open(ctx)
	if err != nil {
		return nil, err
	}
	model := app.New(ctx, session, o.terminal())
	model.Start(o.Prompt)
	err = o.run(ctx, model)
	return model.Close(), err
}

func (o *Options) askTrust(ctx context.Context) (goOn bool, err error) {
	if o.Project == nil {
		return true, nil
	}
	changes := o.Project.Pending()
	if len(changes) == 0 {
		return true, nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	terminal := o.terminal()
	question := trust.New(ctx, o.Project.Root, changes, terminal.Profile, terminal.Width, terminal.Height)
	if err := o.run(ctx, question); err != nil {
		return false, err
	}
	switch {
	case question.Answer == "" || question.Answer == keymap.No:
	case !slices.Equal(changes, o.Project.Pending()): // the answer was about another list of files
		return o.askTrust(ctx)
	case question.Answer == keymap.Yes:
		o.Project.TrustOnce()
	default:
		err = o.Project.Trust()
	}
	return question.Answer != "", err
}

func (o *Options) run(ctx context.Context, model tea.Model) error {
	var stopWatching func()
	first := func() {
		o.draw(model.View().Content)
		stopWatching = termrestore.Watch(o.Input, o.Output) // after the first frame, and before the first key
	}
	input := paste.NewInput(o.Input)
	_, err := tea.NewProgram(eager{model, first}, tea.WithContext(ctx), tea.WithInput(input), tea.WithFilter(input.Restore),
		tea.WithOutput(o.Output), tea.WithEnvironment(o.Environ), tea.WithColorProfile(o.profile()), tea.WithFPS(120)).Run()
	if stopWatching != nil {
		if err != nil && !errors.Is(err, tea.ErrProgramPanic) { // Bubble Tea undoes nothing before its own first frame
			_, _ = o.Output.WriteString(ansi.ResetModeBracketedPaste + ansi.ResetModeAltScreenSaveCursor) // the terminal may be gone
		}
		stopWatching()
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return fmt.Errorf("the terminal interface stopped: %w", err)
}

// eager is a model that calls first as soon as the terminal is in raw mode.
type eager struct {
	tea.Model
	first func()
}

func (e eager) Init() tea.Cmd {
	e.first()
	return e.Model.Init()
}

// draw shows the first frame, which Bubble Tea would hold back until its first tick. Bubble Tea then enters
// the alternate screen again and saves the cursor again, so the cursor is put back where it was.
func (o *Options) draw(frame string) {
	var out bytes.Buffer
	colors := colorprofile.Writer{Forward: &out, Profile: o.profile()}
	_, _ = colors.WriteString(strings.ReplaceAll(frame, "\n", "\r\n")) // a buffer does not fail
	// Bubble Tea reports a terminal that cannot be written to.
	const enter = ansi.SetModeBracketedPaste + ansi.SetModeAltScreenSaveCursor + ansi.CursorHomePosition
	_, _ = o.Output.WriteString(enter + out.String() + ansi.RestoreCursor)
}

func (o *Options) terminal() app.Terminal {
	width, height, _ := term.GetSize(o.Output.Fd()) // Bubble Tea reports a failure, and later sizes
	return app.Terminal{Profile: o.profile(), Width: cmp.Or(width, 80), Height: cmp.Or(height, 24)}
}

// profile looks at the environment alone. Bubble Tea's own detection runs tmux, which delays the first frame.
func (o *Options) profile() colorprofile.Profile {
	switch {
	case o.getenv("NO_COLOR") != "":
		return colorprofile.ASCII
	case o.getenv("COLORTERM") == "truecolor", o.getenv("COLORTERM") == "24bit":
		return colorprofile.TrueColor
	}
	return max(colorprofile.Env(o.Environ), colorprofile.ASCII)
}

func (o *Options) getenv(name string) string { return environ.Get(o.Environ, name) }

// CheckKeymap describes each unknown action, bad chord and conflict under [keymap].
// It is for kcode's own modules, and may change in any release.
func CheckKeymap(cfg *config.Config) []string {
	_, problems := keymap.New(cfg.Keymap)
	return problems
}

// CheckThemes reports each theme that does not load, as FILE:LINE. A theme may extend another of them, or a bundled one.
// It is for kcode's own modules, and may change in any release.
func CheckThemes(themes []core.Theme) error {
	var faults []error
	for _, t := range themes {
		_, err := theme.Load(t.Name, themes)
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

// Commands describes the slash commands that [Run] adds to a host. Their Run is nil.
// It is for kcode's own modules, and may change in any release.
func Commands() []core.Command { return app.Commands() }
