package core

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/finalreply"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const (
	// maxContinuations is how many times a reply that reaches the output limit is continued, and maxEmpty how
	// many times an empty one is asked for again. A tool call starts both counts anew.
	maxContinuations = 5
	maxEmpty         = 2
	// maxReviews ends a turn that a hook would keep going for ever.
	maxReviews = 100
)

const (
	unattendedNote = "Nobody is here to answer questions or approve anything. Decide for yourself, and finish the task before you stop."
	continueNote   = "Your reply reached the output limit. Go on from exactly where it stopped, and repeat nothing."
	emptyNote      = "Your reply was empty. Go on with the task, or give your final answer if it is done."
)

// ending is what a turn has done so far about replies that would have ended it.
type ending struct {
	began              time.Time
	continued, empties int
	// misfits counts the final replies that did not fit the schema, and reviews the Review hooks' rounds.
	misfits, reviews int
	reminded         bool
	// continuing says that the next reply is the rest of one that was cut off.
	continuing bool
}

// resumeReply asks for the rest of a reply that was cut off, or empty, when an earlier turn ended on it.
func (t *turn) resumeReply(ctx context.Context) error {
	window := t.window()
	if len(window) == 0 {
		return nil
	}
	last := window[len(window)-1]
	if !last.HasRole(model.Assistant) || len(last.Message.Calls()) > 0 {
		return nil
	}
	if last.Kind != sessionlog.CutOffKind {
		return t.appendNote(ctx, emptyNote)
	}
	t.ending.continuing = true
	return t.appendNote(ctx, continueNote)
}

// conclude decides whether a reply without calls ends the turn.
func (t *turn) conclude(ctx context.Context, reply *model.Reply) (done bool, err error) {
	answer, e := finalreply.In(t.Entries()), &t.ending
	t.record(func(r *Result) { r.Text = answer.Text() })
	empty := strings.TrimSpace(reply.Message.Text()) == ""
	switch {
	case reply.Stop == model.StopPause:
		return false, nil
	case reply.Stop == model.StopLength && e.continued == maxContinuations:
		t.record(func(r *Result) { r.Stop = reply.Stop })
		return true, fmt.Errorf("the reply reached the model's output limit %d times, and is not complete; "+
			"ask for less at once, or raise max_output_tokens under [models.%q]", e.continued+1, reply.Message.Model)
	case reply.Stop == model.StopLength:
		e.continued, e.continuing = e.continued+1, true
		return false, t.appendNote(ctx, continueNote)
	case empty && (e.continuing || answer.Text() == "") && e.empties == maxEmpty:
		return true, fmt.Errorf("the model's reply was empty %d times; ask again, or try another model", e.empties+1)
	case empty && (e.continuing || answer.Text() == ""):
		e.empties++
		return false, t.appendNote(ctx, t.noteOnEmpty(reply))
	}
	e.continued, e.empties, e.continuing = 0, 0, false
	t.record(func(r *Result) { r.Stop = reply.Stop })

	again, err := t.checkJSON(answer.Last())
	if err != nil {
		return true, err
	}
	if again != "" {
		return false, t.appendNote(ctx, again)
	}
	if reminder := t.reminder(ctx); reminder != "" {
		e.reminded = true
		return false, t.appendNoteOfKind(ctx, sessionlog.ReminderKind, reminder)
	}
	if again := t.review(ctx, answer.Text()); again != "" {
		return false, t.appendNote(ctx, again)
	}
	return t.closeQueue(), nil
}

// noteOnEmpty also covers a reply that had tokens and yet no content. Ollama drops a call that it cannot read.
func (t *turn) noteOnEmpty(reply *model.Reply) string {
	const shortestCall = 10
	if len(reply.Message.Blocks) > 0 || reply.Usage.Output < shortestCall || len(t.offer.specs) == 0 {
		return emptyNote
	}
	var names []string
	for _, spec := range t.offer.specs {
		names = append(names, spec.Name)
	}
	return emptyNote + " If it was a tool call, it could not be read: its arguments must be JSON, and the tools are " +
		strings.Join(names, ", ") + "."
}

// reminder returns what the model has left open in this turn, once, if nobody is there to notice it.
func (t *turn) reminder(ctx context.Context) string {
	if t.ending.reminded || !scopeOf(ctx).unattended && t.parent == nil || t.withinBounds() != nil {
		return ""
	}
	entries := t.Entries()
	for i, e := range slices.Backward(entries) {
		if e.IsPrompt() {
			entries = entries[i:]
			break
		}
	}
	var parts []string
	if open := t.host.keptResults().Unfinished(entries); len(open) > 0 {
		parts = append(parts, "These items of your todo list are not done:\n"+strings.Join(open, "\n"))
	}
	if jobs := t.runningJobs(t.ending.began); len(jobs) > 0 {
		parts = append(parts, "These jobs are still running, and you will not see how they end:\n"+strings.Join(jobs, "\n"))
	}
	if len(parts) == 0 {
		return ""
	}
	return "Before you stop. " + strings.Join(parts, "\n") + "\nIf work is left, do it now, and then say only what is new. " +
		`Otherwise reply "done": your answer above stands.`
}

// review returns what the extensions want done before the turn ends.
func (t *turn) review(ctx context.Context, reply string) string {
	if t.ending.reviews == maxReviews {
		t.host.Warn(ctx, "the turn was sent back to the model %d times, which is the limit, and ends here", maxReviews)
		return ""
	}
	t.ending.reviews++
	var remarks []string
	t.host.runAllHooks(ctx, "review", func(m *mount) error {
		if m.Hooks.Review == nil {
			return nil
		}
		remark, err := m.Hooks.Review(ctx, t.Session, Review{Number: t.ending.reviews, Reply: reply})
		remarks = append(remarks, remark)
		return err
	})
	return strings.TrimSpace(strings.Join(remarks, "\n\n"))
}
