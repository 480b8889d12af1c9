package shell

import (
	"context"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// This file tells the model how its jobs have ended.

// maxLastOutput is how much of a job's unread output comes with the news of its end, in bytes.
const maxLastOutput = 2000

// stop ends a job, and keeps the reason if it was still running.
func (j *job) stop(why string) {
	if j.group.Running() {
		j.stopped.CompareAndSwap(nil, &why)
	}
	j.group.Stop()
}

// ending says how a job that has ended did so.
func (j *job) ending() string {
	status := j.group.Status()
	switch why := j.stopped.Load(); {
	case why != nil:
		return "ended: " + *why
	case j.leftBehind:
		return "ended" // the exit code is its shell's, which went first
	case status.Signal != 0:
		return fmt.Sprintf("ended with exit code %d, killed by signal %d (%v)", status.Code, status.Signal, status.Signal)
	}
	return fmt.Sprintf("ended with exit code %d", status.Code)
}

// TakeEndings returns a note on each job of a session that has ended without the model knowing, or "".
// With onlyFailures, those that ended well or were stopped are left for later.
func (s *Set) TakeEndings(ctx context.Context, session string, onlyFailures bool) string {
	s.jobs.mu.Lock()
	ended := s.jobs.named(false)
	s.jobs.mu.Unlock()
	var notes []string
	for _, j := range ended {
		failed := j.group.Status().Code != 0 && !j.leftBehind && j.stopped.Load() == nil
		// The jobs of a plugin or a script are for that to watch.
		isKnown := j.call.Caller == tool.ByModel || j.call.Caller == tool.ByUser
		if j.watcher() != session || !isKnown || onlyFailures && !failed || j.told.Swap(true) {
			continue
		}
		note := fmt.Sprintf("%s (%s) %s.", j.id, plain.Clip(j.command, 200), j.ending())
		last := j.output.lastUnread()
		if last != "" && s.redacted() {
			note, last = note+" Read its output with the job tool.", ""
		}
		if last, _ = s.withRefusals(ctx, j, last, failed); last != "" {
			note += " Its output ends:\n" + last
		}
		notes = append(notes, note)
	}
	return strings.Join(notes, "\n\n")
}

// HandOver has another session told of the end of a session's running jobs, as a parent is of its subagent's.
func (s *Set) HandOver(from, to string) {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	for _, j := range s.jobs.named(true) {
		if j.watcher() == from {
			j.heir.Store(&to)
		}
	}
}

// watcher returns the session that is to hear of the job's end.
func (j *job) watcher() string {
	if heir := j.heir.Load(); heir != nil {
		return *heir
	}
	return j.call.Session
}

// lastUnread returns the end of what has not been read, which stays for the job tool.
func (o *output) lastUnread() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := plain.Redrawn(string(o.unreadTail(maxTail)))
	text = text[max(len(text)-maxLastOutput, 0):]
	return strings.TrimSpace(plain.Text(strings.ToValidUTF8(text, "")))
}

// advice follows the ID of a new job in a result.
func (s *Set) advice() string {
	if s.options.KeepJob != nil {
		return "use the job tool to read its output or stop it; it keeps running after this run"
	}
	return "use the job tool to read its output or stop it; it ends when kcode does, even with nohup or setsid"
}
