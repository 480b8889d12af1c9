package app

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

const (
	// keyPatience is how long a key waits for the plugins that watch keys.
	keyPatience = 250 * time.Millisecond
	// redrawGap is the least time between two requests for the plugins' bars.
	redrawGap  = 200 * time.Millisecond
	maxBarRows = 4
	// maxBlockRows bounds a plugin's drawing of a block.
	maxBlockRows = 5000
)

type (
	barFunc      = func(ctx context.Context, width int) ([][]core.Span, error)
	rendererFunc = func(ctx context.Context, block map[string]any, width int) ([][]core.Span, error)
)

// plugins is what the extensions add to the interface. None of their functions is called while drawing:
// a frame shows their last answers. A drawing has no deadline here, since a plugin may only be busy with a tool.
type plugins struct {
	bindings   []binding
	watchers   []func(ctx context.Context, chord string) (bool, error)
	completers []completer
	renderers  map[string]rendererFunc
	// generation counts the changes of renderers, and is 0 until there has been one.
	generation int
	status     []string

	drawBars       func(ctx context.Context, width int) pluginBars
	bars           pluginBars
	stale, drawing bool
	// held is the input that waits behind a key which the watchers are looking at.
	held     []tea.Msg
	watching bool
	patience time.Duration
	reported map[string]bool
}

type binding struct {
	core.Keybinding
	chord keymap.Chord
	owner string
}

type pluginBars struct {
	header, footer []styled.Line
	widgets        []string
}

// readDisplays follows a change in the mounted extensions.
func (m *Model) readDisplays() {
	x := &m.plugins
	x.bindings, x.watchers, x.completers, x.drawBars, x.stale = nil, nil, nil, nil, true
	status, renderers := map[string]string{}, map[string]rendererFunc{}
	var drawn []core.Display
	for _, ext := range m.host.Extensions() {
		d := ext.Display
		for _, key := range d.Keys {
			m.bind(ext.Name, key)
		}
		for key, text := range d.Status {
			status[key+"\x00"+ext.Name] = text
		}
		maps.Copy(renderers, d.Renderers)
		if d.Key != nil {
			x.watchers = append(x.watchers, d.Key)
		}
		if d.Complete != nil {
			x.completers = slices.Insert(x.completers, 0, d.Complete)
		}
		if d.Header != nil || d.Footer != nil || d.Widgets != nil {
			drawn = append(drawn, d)
		}
	}
	x.status = nil
	for _, key := range slices.Sorted(maps.Keys(status)) {
		x.status = append(x.status, status[key])
	}
	if len(renderers)+len(x.renderers) > 0 {
		x.renderers, x.generation = renderers, x.generation+1
	}
	if drawn == nil {
		x.bars = pluginBars{}
	} else {
		x.drawBars = func(ctx context.Context, width int) pluginBars { return drawBars(ctx, drawn, width) }
	}
}

// bind gives a plugin its chord, even a built-in one but for quit, and says so once.
func (m *Model) bind(owner string, key core.Keybinding) {
	x := &m.plugins
	chord, err := keymap.ParseChord(key.Chord)
	var problem string
	if action := m.keys.Action(chord); err != nil {
		problem = err.Error()
	} else if i := slices.IndexFunc(x.bindings, func(b binding) bool { return b.chord == chord }); i >= 0 {
		problem = fmt.Sprintf("keymap conflict: %s stays with %s", chord.Label(), x.bindings[i].owner)
	} else if action == keymap.Quit {
		problem = fmt.Sprintf("keymap conflict: %s quits, and a plugin cannot take it", chord.Label())
	} else if x.bindings = append(x.bindings, binding{key, chord, owner}); action != "" {
		problem = fmt.Sprintf("keymap conflict: it takes %s from %s; give that another chord under [keymap]", chord.Label(), action)
	}
	if problem != "" && !x.reported[owner+problem] {
		if x.reported == nil {
			x.reported = map[string]bool{}
		}
		x.reported[owner+problem] = true
		m.active.feed.Note(styled.Warning, owner, problem)
	}
}

func (m *Model) pluginKey(key keymap.Key) bool {
	i := slices.IndexFunc(m.plugins.bindings, func(b binding) bool { return slices.Contains(b.chord.Presses(), key.Chord) })
	if i >= 0 {
		m.runBinding(m.plugins.bindings[i])
	}
	return i >= 0
}

func (m *Model) runBinding(b binding) {
	p, label := m.active, b.owner+" "+b.chord.Label()
	p.feed.Forget()
	m.run(p, label, func(ctx context.Context) step {
		out, err := b.Run(ctx, p.session)
		return func() { m.output(p, label, out, err) }
	})
}

// intercept shows each key to the plugins that watch keys, in order, before it is acted on. They never see
// the key that quits, or what is typed into a secret field.
func (m *Model) intercept(msg tea.Msg) {
	x := &m.plugins
	if key, ok := msg.(tea.KeyPressMsg); ok && m.keys.Resolve(key).Action == keymap.Quit {
		m.input(msg)
	} else if msg != nil {
		x.held = append(x.held, msg)
	}
	for len(x.held) > 0 && !x.watching {
		next := x.held[0]
		x.held = x.held[1:]
		key, isKey := next.(tea.KeyPressMsg)
		if !isKey || len(x.watchers) == 0 || slices.ContainsFunc(m.dialogs.open, func(d *modal) bool { return d.secret }) {
			m.input(next)
			continue
		}
		x.watching = true
		watchers, patience := x.watchers, x.patience
		m.do(func() tea.Msg {
			taken := watch(m.ctx, watchers, keymap.ChordOf(key).String(), patience)
			return step(func() {
				x.watching = false
				if !taken {
					m.input(key)
				}
				m.intercept(nil)
			})
		})
	}
}

func watch(ctx context.Context, watchers []func(context.Context, string) (bool, error), chord string, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	verdict := make(chan bool, 1)
	go func() {
		// The deadline is not passed on: ending a call can cost a plugin its state, and it may only be busy.
		verdict <- slices.ContainsFunc(watchers, func(w func(context.Context, string) (bool, error)) bool {
			taken, err := w(context.WithoutCancel(ctx), chord)
			return taken && err == nil
		})
	}()
	select {
	case taken := <-verdict:
		return taken
	case <-ctx.Done():
		return false
	}
}

func (m *Model) settlePlugins() {
	x, width := &m.plugins, m.width-2*m.margin()
	ctx := m.active.session.Context(m.ctx)
	if draw := x.drawBars; draw != nil && x.stale && !x.drawing {
		x.stale, x.drawing = false, true
		m.do(func() tea.Msg {
			bars := draw(ctx, width)
			return step(func() {
				if x.drawBars != nil {
					x.bars = bars
				}
				m.after(redrawGap, func() { x.drawing = false })
			})
		})
	}
	if x.generation == 0 {
		return
	}
	m.frame() // finds which blocks are on the screen
	for _, request := range m.active.feed.Unstyled(x.generation) {
		m.restyle(ctx, request)
	}
}

func (m *Model) restyle(ctx context.Context, request transcript.Request) {
	i := slices.IndexFunc(request.Kinds, func(kind string) bool { return m.plugins.renderers[kind] != nil })
	if i < 0 {
		request.Answer(nil)
		return
	}
	render, fields := m.plugins.renderers[request.Kinds[i]], request.Fields()
	m.background(func() step {
		spans, err := render(ctx, fields, request.Width)
		lines := spanLines(spans, maxBlockRows)
		if err != nil || len(lines) == 0 {
			marker := fmt.Sprintf("[the renderer of %s drew nothing]", request.Kinds[i])
			if err != nil {
				marker = fmt.Sprintf("[the renderer of %s failed: %v]", request.Kinds[i], err)
			}
			lines = styled.Paragraphs(marker, styled.Style{FG: styled.Warning}, request.Width)
		}
		return func() { request.Answer(lines) }
	})
}

// drawBars asks every extension. Of several headers or footers, the last by name is shown.
func drawBars(ctx context.Context, displays []core.Display, width int) (bars pluginBars) {
	draw := func(bar barFunc, into *[]styled.Line) {
		if bar == nil {
			return
		}
		if spans, err := bar(ctx, width); err == nil && len(spans) > 0 {
			*into = spanLines(spans, maxBarRows)
		}
	}
	for _, d := range displays {
		draw(d.Header, &bars.header)
		draw(d.Footer, &bars.footer)
		if d.Widgets != nil {
			widgets, _ := d.Widgets(ctx, width) // one that fails shows nothing
			bars.widgets = append(bars.widgets, widgets...)
		}
	}
	return bars
}

func spanLines(rows [][]core.Span, limit int) (lines []styled.Line) {
	for _, row := range rows[:min(len(rows), limit)] {
		line := styled.Line{}
		for _, s := range row {
			var style styled.Style
			style.FG, _ = styled.ParseColor(s.FG) // an unknown colour is the default one
			style.BG, _ = styled.ParseColor(s.BG)
			for i, set := range [...]bool{s.Bold, s.Dim, s.Italic, s.Underline} { // in the order of the attributes
				if set {
					style.Attr |= 1 << i
				}
			}
			line = append(line, style.Span(styled.Clean(s.Text)))
		}
		lines = append(lines, line)
	}
	return lines
}
