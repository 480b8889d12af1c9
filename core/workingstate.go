package core

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/builtin/todo"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// workingState returns what the model must know after a summary, whatever the summary says: its todo list, its
// running jobs, the files that it has changed and the skills that it has loaded. It comes from the whole
// conversation, so it outlasts any number of summaries. keep holds the entries that the model will still see,
// and room is about the most bytes to use.
func (s *Session) workingState(keep map[string]bool, room int) string {
	entries := s.Entries()
	var parts []string
	if list := lastTodoList(entries); list != "" {
		parts = append(parts, "Your todo list:\n"+plain.Ends(list, room/3))
	}
	if jobs := s.runningJobs(time.Time{}); len(jobs) > 0 {
		parts = append(parts, "Your jobs that are still running:\n"+strings.Join(jobs, "\n"))
	}
	if files := s.changedFiles(entries, room/4); files != "" {
		parts = append(parts, "The files that you have changed, the latest first: "+files)
	}
	for _, part := range parts {
		room -= len(part)
	}
	for _, skill := range loadedSkills(entries) {
		switch text := skill.result.Message.Text(); {
		case keep[skill.result.ID]:
		case len(text) <= room:
			parts = append(parts, fmt.Sprintf("The skill that you loaded with %s:\n%s", skill.args, text))
			room -= len(text)
		default:
			parts = append(parts, fmt.Sprintf("You had loaded the skill %s. Load it again if you still need it.", skill.args))
		}
	}
	return strings.Join(parts, "\n\n")
}

// lastTodoList returns the list as the todo tool last showed it, or "".
func lastTodoList(entries []sessionlog.Entry) string {
	for _, e := range slices.Backward(entries) {
		if isResultOf(e, todo.Name) {
			return strings.Join(todo.Items(e.Message.Text()), "\n")
		}
	}
	return ""
}

// runningJobs returns a line for each of the session's jobs that began after since and still runs.
func (s *Session) runningJobs(since time.Time) (lines []string) {
	for _, m := range s.host.catalog.Load().mounts {
		if m.Display.Jobs == nil {
			continue
		}
		for _, job := range m.Display.Jobs.List() {
			if job.Running && job.Session == s.id && job.Started.After(since) {
				lines = append(lines, job.ID+": "+plain.Clip(job.Command, 200))
			}
		}
	}
	return lines
}

// changedFiles lists the files that calls are known to have changed, the latest first, in about room bytes.
func (s *Session) changedFiles(entries []sessionlog.Entry, room int) string {
	var names []string
	listed := map[string]bool{}
	var add func(call *sessionlog.CallRecord)
	add = func(call *sessionlog.CallRecord) {
		for _, path := range call.Changed {
			if relative, err := filepath.Rel(s.dir, path); err == nil && filepath.IsLocal(relative) {
				path = relative
			}
			if !listed[path] && room > 0 {
				names, room = append(names, plain.Line(path)), room-len(path)-len(", ")
			}
			listed[path] = true
		}
		for i := range slices.Backward(call.Calls) {
			add(&call.Calls[i])
		}
	}
	for _, e := range slices.Backward(entries) {
		if e.Call != nil {
			add(e.Call)
		}
	}
	if more := len(listed) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(names, ", ")
}

type loadedSkill struct {
	args   string
	result sessionlog.Entry
}

// loadedSkills returns each skill that the model has loaded, the latest first.
func loadedSkills(entries []sessionlog.Entry) (skills []loadedSkill) {
	var calls []model.Block
	for _, e := range entries {
		if e.HasRole(model.Assistant) {
			calls = e.Message.Calls()
		}
		if !isResultOf(e, skillTool) {
			continue
		}
		if i := slices.IndexFunc(calls, func(call model.Block) bool { return call.ID == e.Message.Blocks[0].ID }); i >= 0 {
			args := string(calls[i].Args)
			skills = slices.DeleteFunc(skills, func(earlier loadedSkill) bool { return strings.EqualFold(earlier.args, args) })
			skills = slices.Insert(skills, 0, loadedSkill{args, e})
		}
	}
	return skills
}
