// Package jobs follows the commands that run in the background: it counts them, says when one ends, and shows
// their output.
package jobs

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// refreshGap is how often the open view reads the output.
const refreshGap = 200 * time.Millisecond

// Jobs is the host's jobs, as they were last read.
type Jobs struct {
	loop *loop.Loop
	host *core.Host
	keys *keymap.Map

	running []core.Job
	// view is nil unless it is open.
	view *view
}

type (
	// refresh has a view read the jobs again, if it is still open.
	refresh struct{ view *view }
	// closed says that the view has been closed.
	closed struct{}
)

// New returns the host's jobs.
func New(l *loop.Loop, host *core.Host, keys *keymap.Map) *Jobs {
	j := &Jobs{loop: l, host: host, keys: keys}
	j.readRunning()
	return j
}

// control returns what runs the host's jobs, or nil.
func (j *Jobs) control() core.Jobs {
	for _, ext := range j.host.Extensions() {
		if ext.Display.Jobs != nil {
			return ext.Display.Jobs
		}
	}
	return nil
}

func (j *Jobs) list() []core.Job {
	if control := j.control(); control != nil {
		return control.List()
	}
	return nil
}

func (j *Jobs) readRunning() {
	j.running = slices.DeleteFunc(j.list(), func(job core.Job) bool { return !job.Running })
}

// Update handles a message.
func (j *Jobs) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Event:
		if msg.Kind == event.JobStarted || msg.Kind == event.JobFinished {
			j.readRunning()
		}
	case refresh:
		if msg.view == j.view {
			j.view.read()
			j.loop.After(refreshGap, msg)
		}
	case closed:
		j.view = nil
	}
}

// Open shows the jobs with their live output.
func (j *Jobs) Open() {
	if len(j.list()) == 0 {
		j.loop.Send(message.Toast{Text: "No commands are running in the background"})
		return
	}
	j.view = newView(j.loop, j.keys, j.control())
	j.loop.Send(message.Open{Dialog: j.view, Ended: closed{}})
	j.loop.After(refreshGap, refresh{j.view})
}

// Background sends the commands that the sessions are waiting for to the background, and reports whether there were any.
func (j *Jobs) Background(sessions []string) (found bool) {
	control := j.control()
	for _, session := range sessions {
		found = control != nil && control.Background(session) || found
	}
	return found
}

// Running describes each job that runs, in a line.
func (j *Jobs) Running() (lines []string) {
	for _, job := range j.running {
		lines = append(lines, job.ID+": "+plain.Clip(job.Command, 70))
	}
	return lines
}

// Row returns the row above the draft that counts the running jobs, or nil if there are none.
func (j *Jobs) Row(width int) styled.Line {
	if len(j.running) == 0 {
		return nil
	}
	var commands []string
	for _, job := range j.running {
		commands = append(commands, plain.Clip(job.Command[:min(len(job.Command), 200)], 40))
	}
	count := plain.Count(len(j.running), "job")
	row := styled.Line{styled.Accent.Span("○ "), styled.Text.Span(count), styled.Muted.Span(" · " + strings.Join(commands, ", "))}
	return styled.Spread(row, styled.Hints(j.keys.Label(keymap.Jobs), "shows"), width)
}
