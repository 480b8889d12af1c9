package pluginui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

const (
	// redrawGap is the least time between two requests for the bars.
	redrawGap  = 200 * time.Millisecond
	maxBarRows = 4
	// maxBlockRows bounds a plugin's drawing of a block.
	maxBlockRows = 5000
)

type renderer = func(ctx context.Context, block map[string]any, width int) ([][]core.Span, error)

// Drawings is what plugins draw. A drawing has no deadline here, since a plugin may only be busy with a tool.
type Drawings struct {
	// Header and Footer replace the bars, unless they are nil.
	Header, Footer []styled.Line

	loop            *loop.Loop
	host            *core.Host
	status, widgets []string
	// bars holds the displays that have a header, a footer or widgets.
	bars           []core.Display
	stale, drawing bool
	renderers      map[string]renderer
	// generation counts the changes of renderers, and is 0 until there has been one.
	generation int
}

type (
	barsDrawn struct {
		header, footer []styled.Line
		widgets        []string
	}
	// rested says that the bars may be asked for again.
	rested     struct{}
	blockDrawn struct {
		request transcript.Request
		lines   []styled.Line
	}
)

// NewDrawings reads the mounted extensions.
func NewDrawings(l *loop.Loop, host *core.Host) *Drawings {
	d := &Drawings{loop: l, host: host}
	d.read()
	return d
}

// StatusItems returns the plugins' items for the status line.
func (d *Drawings) StatusItems() []string { return slices.Concat(d.status, d.widgets) }

// Update handles a message.
func (d *Drawings) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Event:
		d.stale = true
		if msg.Kind == event.Mounted {
			d.read()
		}
	case tea.KeyPressMsg, tea.PasteMsg, tea.WindowSizeMsg:
		d.stale = true
	case barsDrawn:
		if d.bars != nil {
			d.Header, d.Footer, d.widgets = msg.header, msg.footer, msg.widgets
		}
		d.loop.After(redrawGap, rested{})
	case rested:
		d.drawing = false
	case blockDrawn:
		msg.request.Answer(msg.lines)
	}
}

func (d *Drawings) read() {
	d.bars, d.status, d.stale = nil, nil, true
	status, renderers := map[string]string{}, map[string]renderer{}
	for _, ext := range d.host.Extensions() {
		display := ext.Display
		for key, text := range display.Status {
			status[key+"\x00"+ext.Name] = text
		}
		maps.Copy(renderers, display.Renderers)
		if display.Header != nil || display.Footer != nil || display.Widgets != nil {
			d.bars = append(d.bars, display)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(status)) {
		d.status = append(d.status, status[key])
	}
	if len(renderers)+len(d.renderers) > 0 {
		d.renderers = renderers
		d.generation++
	}
	if d.bars == nil {
		d.Header, d.Footer, d.widgets = nil, nil, nil
	}
}

// RefreshBars asks for the bars again, if anything has happened since they were drawn.
func (d *Drawings) RefreshBars(session *core.Session, width int) {
	if d.bars == nil || !d.stale || d.drawing {
		return
	}
	d.stale, d.drawing = false, true
	displays := d.bars
	d.loop.Do(func() tea.Msg { return drawBars(session.Context(d.loop.Context()), displays, width) })
}

// drawBars asks every extension. Of several headers or footers, the last by name is shown.
func drawBars(ctx context.Context, displays []core.Display, width int) (drawn barsDrawn) {
	draw := func(bar func(context.Context, int) ([][]core.Span, error), into *[]styled.Line) {
		if bar == nil {
			return
		}
		if spans, err := bar(ctx, width); err == nil && len(spans) > 0 {
			*into = spanLines(spans, maxBarRows)
		}
	}
	for _, d := range displays {
		draw(d.Header, &drawn.header)
		draw(d.Footer, &drawn.footer)
		if d.Widgets != nil {
			widgets, _ := d.Widgets(ctx, width) // one that fails shows nothing
			drawn.widgets = append(drawn.widgets, widgets...)
		}
	}
	return drawn
}

// DrawsBlocks reports whether any plugin has a renderer, or has had one.
func (d *Drawings) DrawsBlocks() bool { return d.generation > 0 }

// RefreshBlocks asks the renderers about each block of a transcript's last view that has changed.
func (d *Drawings) RefreshBlocks(session *core.Session, view *transcript.Model) {
	for _, request := range view.Unstyled(d.generation) {
		i := slices.IndexFunc(request.Kinds, func(kind string) bool { return d.renderers[kind] != nil })
		if i < 0 {
			request.Answer(nil)
			continue
		}
		kind := request.Kinds[i]
		render, fields := d.renderers[kind], request.Fields()
		d.loop.Go(func() tea.Msg {
			spans, err := render(session.Context(d.loop.Context()), fields, request.Width)
			return blockDrawn{request, blockLines(kind, spans, err, request.Width)}
		})
	}
}

// blockLines leaves a marker for a renderer that failed.
func blockLines(kind string, spans [][]core.Span, err error, width int) []styled.Line {
	marker := fmt.Sprintf("[the renderer of %s drew nothing]", kind)
	if err != nil {
		marker = fmt.Sprintf("[the renderer of %s failed: %v]", kind, err)
	} else if len(spans) > 0 {
		return spanLines(spans, maxBlockRows)
	}
	return styled.Paragraphs(marker, styled.Style{FG: styled.Warning}, width)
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
