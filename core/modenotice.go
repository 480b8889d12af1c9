package core

import (
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// modeNotice returns what to tell the model when plan mode begins or ends. The system prompt cannot
// say it, as that must not change.
func (s *Session) modeNotice() string {
	mode := s.currentMode()
	s.mu.Lock()
	defer s.mu.Unlock()
	planning := s.toldMode == permission.Plan
	if s.toldMode == "" {
		for _, e := range s.log.Window() {
			if !e.HasRole(model.User) {
				continue
			}
			if text := e.Message.Text(); strings.Contains(text, noteStart(planBegins)) {
				planning = true
			} else if strings.Contains(text, noteStart(planEnds)) {
				planning = false
			}
		}
	}
	s.toldMode = mode
	switch {
	case mode == permission.Plan && !planning:
		return planBegins
	case mode != permission.Plan && planning:
		return planEnds
	}
	return ""
}

// noteStart returns how a note of the mode begins. Stored sessions differ in the wording after the colon.
func noteStart(notice string) string {
	before, _, _ := strings.Cut(sessionlog.Note(notice), ":")
	return before
}

const (
	planBegins = "Plan mode is on: you may read and run commands that change nothing, but not edit. " +
		"Investigate, then answer or propose a plan."
	planEnds = "Plan mode is off: you may run commands and change files."
)
