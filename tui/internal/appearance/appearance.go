// Package appearance chooses the theme that the interface is painted with, and remembers the user's choice.
package appearance

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/theme"
)

// Appearance is the theme in use.
type Appearance struct {
	// Painter paints with it.
	Painter *theme.Painter

	loop         *loop.Loop
	host         *core.Host
	keys         *keymap.Map
	profile      colorprofile.Profile
	darkTerminal bool
	theme        *theme.Theme
	// awaited is a theme that is wanted, and that a plugin which is still loading may bring.
	awaited string
	// dir is the folder that links to files start from.
	dir string
}

type (
	// pick opens the list of themes.
	pick struct{}
	// choose takes a theme, and keeps the choice for later runs.
	choose string
	// preview paints with a theme for now, or with "" in the chosen one again.
	preview string
	// pluginsLoaded says that no more themes will arrive.
	pluginsLoaded struct{}
)

// New starts with the default theme, until a [message.Reloaded] has it read the settings.
func New(l *loop.Loop, host *core.Host, keys *keymap.Map, profile colorprofile.Profile) *Appearance {
	a := &Appearance{loop: l, host: host, keys: keys, profile: profile, darkTerminal: true}
	a.theme, _ = theme.Load(theme.Default, nil) // bundled themes load
	a.paintWith(a.theme)
	return a
}

// Update handles a message.
func (a *Appearance) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Reloaded:
		a.configure()
	case message.Event:
		switch msg.Kind {
		case event.Mounted:
			a.tryAwaited()
		case event.ToolFinished:
			a.LinkFrom(a.dir) // it may have made a file
		}
	case pluginsLoaded:
		if a.awaited != "" {
			a.use(a.awaited)
		}
	case tea.BackgroundColorMsg:
		a.darkTerminal = msg.IsDark()
		a.paintWith(a.theme)
	case pick:
		a.pick()
	case preview:
		t, _ := theme.Load(string(msg), a.installed()) // a broken theme is reported when it is chosen
		a.paintWith(cmp.Or(t, a.theme))
	case choose:
		if a.use(string(msg)) {
			a.loop.Send(message.Toast{Text: "Theme: " + a.theme.Name})
			a.loop.Send(message.Failure{Err: writeChoice(a.choicePath(), choice{choiceVersion, a.theme.Name, a.configured()})})
		}
	}
}

// LinkFrom sets the folder that links to files start from.
func (a *Appearance) LinkFrom(dir string) {
	a.dir = dir
	a.Painter.LinkFrom(dir)
}

func (a *Appearance) configured() string { return cmp.Or(a.host.Config().Theme, theme.Default) }

func (a *Appearance) choicePath() string { return filepath.Join(a.host.Project().Home, "tui.json") }

func (a *Appearance) configure() {
	saved, err := readChoice(a.choicePath())
	a.loop.Send(message.Failure{Err: err})
	a.awaited = a.configured()
	if saved.Over == a.awaited {
		a.awaited = saved.Theme
	}
	a.tryAwaited()
	if a.awaited != "" {
		a.loop.Go(func() tea.Msg {
			_ = a.host.Ready(a.loop.Context()) // the first turn reports a failed start
			return pluginsLoaded{}
		})
	}
}

func (a *Appearance) tryAwaited() {
	if a.awaited == "" {
		return
	}
	if t, err := theme.Load(a.awaited, a.installed()); err == nil {
		a.show(t)
	}
}

// use shows a theme, or else the reason why the current one stays.
func (a *Appearance) use(name string) bool {
	a.awaited = ""
	t, err := theme.Load(name, a.installed())
	if err != nil {
		a.loop.Send(message.Failure{Err: err})
		return false
	}
	a.show(t)
	return true
}

func (a *Appearance) show(t *theme.Theme) {
	a.theme, a.awaited = t, ""
	a.paintWith(t)
	for _, warning := range t.Warnings {
		a.loop.Send(message.Note{Color: styled.Warning, Text: warning})
	}
}

func (a *Appearance) paintWith(t *theme.Theme) {
	dark := a.darkTerminal
	if appearance := a.host.Config().SessionPresenter.Appearance; appearance != "auto" {
		dark = appearance == "dark"
	}
	a.Painter = t.Painter(a.profile, dark)
	a.Painter.LinkFrom(a.dir)
}

// installed adds the files in the theme folders to the host's themes, so that one that was just saved is found.
// Any goroutine may call it.
func (a *Appearance) installed() []core.Theme {
	p, themes := a.host.Project(), a.host.Themes()
	dirs := []string{filepath.Join(p.Home, "themes")}
	if p.Trusted() {
		dirs = slices.Insert(dirs, 0, filepath.Join(p.Root, ".kcode", "themes"))
	}
	for _, dir := range dirs {
		files, _ := os.ReadDir(dir) // the folder need not exist
		for _, file := range files {
			if ext := filepath.Ext(file.Name()); strings.EqualFold(ext, ".ron") || strings.EqualFold(ext, ".json") {
				themes = append(themes, core.Theme{Name: strings.TrimSuffix(file.Name(), ext), Path: filepath.Join(dir, file.Name())})
			}
		}
	}
	return themes
}

// pick previews each theme as the cursor reaches it.
func (a *Appearance) pick() {
	items := a.items(nil)
	open := message.Open{Ended: preview("")}
	for _, item := range items {
		open.Chosen = append(open.Chosen, choose(item.Label))
		open.Reached = append(open.Reached, preview(item.Label))
	}
	current := slices.Index(items, core.Item{Label: a.theme.Name})
	open.Dialog = dialog.NewPicker(dialog.Frame{Keys: a.keys, Title: "Theme"}, items, current)
	a.loop.Send(open)
}

func (a *Appearance) items(*core.Session) (items []core.Item) {
	for _, name := range theme.Names(a.installed()) {
		items = append(items, core.Item{Label: name})
	}
	return items
}

// Command returns /theme.
func (a *Appearance) Command() core.Command {
	return core.Command{Name: "theme", Description: "Change the colours", Hint: "[NAME]", Instant: true, Choices: a.items, Run: a.run}
}

// run is called on one of the host's goroutines.
func (a *Appearance) run(ctx context.Context, _ *core.Session, name string) (core.Output, error) {
	if !slices.Contains(theme.Bundled(), name) {
		_ = a.host.Ready(ctx) // plugins bring themes; a failed start leaves the others usable
	}
	if name == "" {
		a.loop.Post(pick{})
	} else {
		a.loop.Post(choose(name))
	}
	return core.Output{}, nil
}
