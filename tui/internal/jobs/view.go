package jobs

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// maxListed is how many jobs have a row at once.
const maxListed = 5

// view is a dialog with a list of the jobs, and the output of the one under the cursor.
type view struct {
	dialog.Frame
	loop    *loop.Loop
	control core.Jobs

	jobs     []core.Job
	selected string
	output   string
	// rows is the output at that width.
	rows  []styled.Line
	width int
	// back is how many rows the window is above the end of the output, which is not read again until that is 0.
	back, page int
}

func newView(l *loop.Loop, keys *keymap.Map, control core.Jobs) *view {
	v := &view{Frame: dialog.Frame{Keys: keys, Title: "Jobs"}, loop: l, control: control}
	v.read()
	return v
}

func (v *view) cursor() int {
	return slices.IndexFunc(v.jobs, func(job core.Job) bool { return job.ID == v.selected })
}

// read lists the jobs with the newest first, and starts on the newest that runs.
func (v *view) read() {
	v.jobs = v.control.List()
	slices.Reverse(v.jobs)
	if v.cursor() < 0 && len(v.jobs) > 0 {
		v.selected = v.jobs[max(slices.IndexFunc(v.jobs, func(job core.Job) bool { return job.Running }), 0)].ID
	}
	if output := v.control.Output(v.selected); output != v.output && v.back == 0 {
		v.output, v.width = output, 0
	}
}

// Update implements [dialog.Dialog].
func (v *view) Update(key keymap.Key) *dialog.Result {
	switch {
	case dialog.Cancels(key), key.Action == keymap.Submit, key.Action == keymap.Jobs, len(v.jobs) == 0:
		return &dialog.Result{Cancelled: true}
	case key.Action == keymap.Up:
		v.move(-1)
	case key.Action == keymap.Down:
		v.move(1)
	case key.Action == keymap.DeleteToEnd:
		id := v.selected
		v.loop.Go(func() tea.Msg { return message.Failure{Err: v.control.Stop(id)} })
	case key.Action == keymap.PageUp:
		v.back += v.page
	case key.Action == keymap.PageDown:
		v.back -= v.page
	case key.Action == keymap.ScrollUp:
		v.back++
	case key.Action == keymap.ScrollDown:
		v.back--
	}
	v.back = max(v.back, 0)
	return nil
}

func (v *view) move(step int) {
	v.selected, v.back = v.jobs[(v.cursor()+step+len(v.jobs))%len(v.jobs)].ID, 0
	v.read()
}

// Paste implements [dialog.Dialog].
func (v *view) Paste(string) {}

func (v *view) row(job core.Job, width int) styled.Line {
	state := styled.Accent.Span("running for " + roughly(time.Since(job.Started)))
	if !job.Running && job.ExitCode == 0 {
		state = styled.Success.Span("finished")
	} else if !job.Running {
		state = styled.Error.Span(fmt.Sprint("exit ", job.ExitCode))
	}
	pointer, style := styled.Gap(2), styled.Style{}
	if job.ID == v.selected {
		pointer, style.BG = styled.Accent.Bold("❯ "), styled.Raised
	}
	name := styled.Line{pointer, styled.Faint.Span(job.ID + " "), {Text: plain.Line(job.Command[:styled.Fit(job.Command, 500)])}}
	return styled.Spread(name, styled.Line{state}, width).On(style)
}

func (v *view) layOut(width int) {
	v.width, v.rows = width, nil
	for line := range strings.Lines(strings.TrimRight(styled.Clean(plain.Redrawn(v.output)), "\n")) {
		v.rows = append(v.rows, styled.Linked(strings.TrimSuffix(line, "\n"), styled.Style{FG: styled.Muted}).Fold(width)...)
	}
	if v.rows == nil {
		v.rows = []styled.Line{{styled.Faint.Span("No output")}}
	}
}

// View implements [dialog.Dialog].
func (v *view) View(width, height int) ([]styled.Line, *image.Point) {
	inner := width - 2*styled.BoxInset
	if inner != v.width {
		v.layOut(inner)
	}
	listed := min(len(v.jobs), maxListed, max((height-3)/2, 1))
	first := max(v.cursor()-listed+1, 0)
	var body []styled.Line
	for _, job := range v.jobs[first : first+listed] {
		body = append(body, v.row(job, inner))
	}
	v.page = max(height-3-listed, 0)
	v.back = max(min(v.back, len(v.rows)-v.page), 0)
	output := make([]styled.Line, v.page)
	copy(output, v.rows[max(len(v.rows)-v.back-v.page, 0):])
	rule := styled.Line{styled.Border.Decor(strings.Repeat("─", max(inner, 0)))}

	label := v.Keys.Label
	hints := styled.Hints(label(keymap.PageUp), "scroll", label(keymap.DeleteToEnd), "stop", label(keymap.Interrupt), "close")
	if v.back > 0 {
		hints = styled.Hints(label(keymap.PageDown), "back to the live output", label(keymap.Interrupt), "close")
	}
	return v.Box(slices.Concat(body, []styled.Line{rule}, output), width, styled.BorderFocus, hints), nil
}

// roughly leaves out the seconds from a minute on.
func roughly(d time.Duration) string {
	if d < time.Minute {
		return d.Truncate(time.Second).String()
	}
	return strings.TrimSuffix(d.Truncate(time.Minute).String(), "0s")
}
