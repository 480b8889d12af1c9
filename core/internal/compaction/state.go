package compaction

import (
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// WorkingState returns what the model must know after a summary, whatever the summary says: its todo list, its
// running jobs, the files that it has changed and the skills that it has loaded. It comes from the whole
// conversation, so it outlasts any number of summaries. changed adds files to those in the calls' records, keep holds
// the entries that the model will still see, dir is the working directory, and room is about the most bytes to use.
func (k Kept) WorkingState(entries []sessionlog.Entry, jobs, changed []string, keep map[string]bool, dir string, room int) string {
	var parts []string
	if list := strings.Join(k.todoItems(entries, "[ ] ", "[>] ", "[x] "), "\n"); list != "" {
		parts = append(parts, "Your todo list:\n"+plain.Ends(list, room/3))
	}
	if len(jobs) > 0 {
		parts = append(parts, "Your jobs that are still running:\n"+strings.Join(jobs, "\n"))
	}
	if files := changedFiles(entries, changed, dir, room/4); files != "" {
		parts = append(parts, "The files that you have changed, the latest first: "+files)
	}
	for _, part := range parts {
		room -= len(part)
	}
	for _, skill := range k.loadedSkills(entries) {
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

// changedFiles lists some files and then the others that calls have changed, the latest first, in about room bytes.
func changedFiles(entries []sessionlog.Entry, first []string, dir string, room int) string {
	var names []string
	listed := map[string]bool{}
	var add func(call *sessionlog.CallRecord)
	add = func(call *sessionlog.CallRecord) {
		for _, path := range call.Changed {
			path = plain.Relative(dir, path)
			if !listed[path] && room > 0 {
				names, room = append(names, plain.Line(path)), room-len(path)-len(", ")
			}
			listed[path] = true
		}
		for i := range slices.Backward(call.Calls) {
			add(&call.Calls[i])
		}
	}
	add(&sessionlog.CallRecord{Changed: first})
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
func (k Kept) loadedSkills(entries []sessionlog.Entry) (skills []loadedSkill) {
	var calls []model.Block
	for _, e := range entries {
		if e.HasRole(model.Assistant) {
			calls = e.Message.Calls()
		}
		if k.of(e) != tool.KeepSkills {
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
