package core

import (
	"context"
	"os"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// This file brings the model a folder's AGENTS.md, or a rule with paths, when it first uses a file that they are
// about. They come as a note of their own, since the model is told to follow nothing that a tool returns. The conversation
// is the record of which ones it has, so they come again once a summary has dropped them.

// usedFolders is a session's state for that. Session.mu guards it.
type usedFolders struct {
	// pending are the files that were used since the last round.
	pending []string
	// reported are the problems that the user has been warned of.
	reported []string
}

// noteUsedFiles is a ToolResult hook. What a plugin reads, the model has not used.
func noteUsedFiles(ctx context.Context, call tool.Call, result *tool.Result) error {
	s := SessionFrom(ctx)
	if s == nil || result.IsError || strings.HasPrefix(call.Caller, "plugin:") {
		return nil
	}
	for _, effect := range call.Effects {
		if effect.Kind != tool.Read && effect.Kind != tool.Write {
			continue
		}
		if info, err := os.Stat(effect.Target); err != nil || info.IsDir() {
			continue
		}
		s.mu.Lock()
		if !slices.Contains(s.folders.pending, effect.Target) {
			s.folders.pending = append(s.folders.pending, effect.Target)
		}
		s.mu.Unlock()
	}
	return nil
}

// appendFolderInstructions adds those for the pending files that the model does not have.
func (t *turn) appendFolderInstructions(ctx context.Context) error {
	s := t.Session
	s.mu.Lock()
	pending := s.folders.pending
	s.folders.pending = nil
	s.mu.Unlock()
	if len(pending) == 0 {
		return nil
	}
	text, names, problems := prompt.FileInstructions(s.instructionsPlace(ctx), pending, t.alreadyTold)
	for _, problem := range problems {
		s.warnOnce(ctx, problem.Error())
	}
	if text == "" {
		return nil
	}
	const preface = "These hold for the files in and below their folders, or for the paths that they name.\n\n"
	message := model.Text(model.User, sessionlog.Note(preface+text))
	shown := "Read the instructions in " + strings.Join(names, ", ")
	_, err := t.append(ctx, sessionlog.Entry{Type: sessionlog.MessageEntry, Text: shown, Source: sessionlog.NoteSource, Message: &message})
	return err
}

// alreadyTold reports whether the system prompt or one of kcode's notes holds the text.
func (t *turn) alreadyTold(text string) bool {
	s := t.Session
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Contains(t.system, text) || slices.ContainsFunc(s.log.Window(), func(e sessionlog.Entry) bool {
		return e.Source == sessionlog.NoteSource && e.HasRole(model.User) && strings.Contains(e.Message.Text(), text)
	})
}

func (s *Session) warnOnce(ctx context.Context, problem string) {
	s.mu.Lock()
	isNew := !slices.Contains(s.folders.reported, problem)
	if isNew {
		s.folders.reported = append(s.folders.reported, problem)
	}
	s.mu.Unlock()
	if isNew {
		s.host.Warn(ctx, "%s", problem)
	}
}
