package app

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/theme"
)

// look is the theme in use.
type look struct {
	profile      colorprofile.Profile
	darkTerminal bool
	theme        *theme.Theme
	painter      *theme.Painter
	// awaited is a theme that is wanted, and that a plugin which is still loading may bring.
	awaited string
}

// configure applies the settings, at the start and after /reload.
func (m *Model) configure() {
	var problems []string
	m.keys, problems = keymap.New(m.host.Config().Keymap)
	for _, problem := range problems {
		m.active.feed.Note(styled.Warning, "", problem)
	}
	if m.look.theme == nil {
		fallback, _ := theme.Load(theme.Default, nil) // bundled themes load
		m.paintWith(fallback)
	}
	configured := cmp.Or(m.host.Config().Theme, theme.Default)
	saved, err := readChoice(m.choicePath())
	m.fail(m.active, err)
	m.look.awaited = configured
	if saved.Over == configured {
		m.look.awaited = saved.Theme
	}
	m.retryTheme()
	if m.look.awaited != "" {
		m.background(func() step {
			_ = m.host.Ready(m.ctx) // the first turn reports a failed start
			return func() {
				if name := m.look.awaited; name != "" {
					m.look.awaited = ""
					m.useTheme(theme.Load(name, m.themes()))
				}
			}
		})
	}
	for _, p := range m.panes {
		p.stale = true
	}
}

func (m *Model) retryTheme() {
	if m.look.awaited == "" {
		return
	}
	if t, err := theme.Load(m.look.awaited, m.themes()); err == nil {
		m.useTheme(t, nil)
	}
}

// useTheme shows a theme, or else the reason why the current one stays.
func (m *Model) useTheme(t *theme.Theme, err error) {
	m.fail(m.active, err)
	if err != nil {
		return
	}
	m.look.awaited = ""
	m.paintWith(t)
	for _, warning := range t.Warnings {
		m.active.feed.Note(styled.Warning, "", warning)
	}
}

func (m *Model) paintWith(t *theme.Theme) {
	dark := m.look.darkTerminal
	if appearance := m.host.Config().SessionPresenter.Appearance; appearance != "auto" {
		dark = appearance == "dark"
	}
	m.look.theme, m.look.painter = t, t.Painter(m.look.profile, dark)
}

// themes adds the files in the theme folders to the host's, so that one that was just saved is found.
func (m *Model) themes() []core.Theme {
	p, themes := m.host.Project(), m.host.Themes()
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

// chooseTheme shows a theme, and keeps the choice for later runs.
func (m *Model) chooseTheme(t *theme.Theme, err error) {
	m.useTheme(t, err)
	if err == nil {
		m.toast("Theme: " + t.Name)
		m.fail(m.active, writeChoice(m.choicePath(), choice{choiceVersion, t.Name, cmp.Or(m.host.Config().Theme, theme.Default)}))
	}
}

// pickTheme previews each theme as the cursor reaches it.
func (m *Model) pickTheme() {
	before, installed := m.look.theme, m.themes()
	names := theme.Names(installed)
	items := make([]core.Item, len(names))
	for i, name := range names {
		items[i].Label = name
	}
	picker := dialog.NewPicker(dialog.Frame{Keys: m.keys, Title: "Theme"}, items, slices.Index(names, before.Name))
	m.ask(picker, func(r dialog.Result) {
		m.paintWith(before)
		if !r.Cancelled {
			m.chooseTheme(theme.Load(names[r.Index], installed))
		}
	}).changed = func() {
		if i := picker.Selected(); i >= 0 {
			t, _ := theme.Load(names[i], installed) // a broken theme is reported when it is chosen
			m.paintWith(cmp.Or(t, before))
		}
	}
}

const choiceVersion = 1

// choice is a theme that was picked, and the setting that it was picked over. It lapses when that setting
// changes, so that whichever the user did last counts.
type choice struct {
	Version int    `json:"version"`
	Theme   string `json:"theme"`
	Over    string `json:"over"`
}

func (m *Model) choicePath() string { return filepath.Join(m.host.Project().Home, "tui.json") }

var errNewer = errors.New("was written by a newer kcode; upgrade, or delete the file")

func readChoice(path string) (c choice, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return choice{}, fmt.Errorf("%s is damaged; /theme writes it anew: %w", path, err)
	}
	if c.Version > choiceVersion {
		return choice{}, fmt.Errorf("%s %w", path, errNewer)
	}
	return c, nil
}

func writeChoice(path string, c choice) error {
	if _, err := readChoice(path); errors.Is(err, errNewer) {
		return err
	}
	data, _ := json.Marshal(c) // it holds only strings and a number
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(append(data, '\n')))
}
