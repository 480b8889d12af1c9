package core

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/tool"
)

// Attach adds to in each file, image or folder that its text mentions as @path or @"a path".
// A mention that names nothing is left as text. Where a person typed it, it needs no approval.
func (s *Session) Attach(ctx context.Context, in *Input) {
	ctx = s.asUser(ctx)
	typed := in.Typed == "" && s.host.Attended(ctx)
	for _, path := range prompt.Mentions(in.Text) {
		resolved, err := paths.Resolve(s.dir, s.host.Project().UserHome, path)
		if err != nil {
			continue
		}
		info, err := os.Stat(resolved)
		if err != nil {
			continue
		}
		name := "fs_read"
		if info.IsDir() {
			name = "fs_list"
		}
		args, _ := json.Marshal(map[string]string{"path": path})
		result := s.host.call(ctx, tool.Call{Name: name, Args: args}, typed)
		if result.IsError {
			s.host.Warn(ctx, "@%s is not attached: %s", path, result.Text)
			continue
		}
		in.Context = append(in.Context, sessionlog.Note(fmt.Sprintf("The user attached %s:\n%s", path, spill.Bound(s.host.outputDir(), result.Text))))
		in.Images = append(in.Images, result.Images...)
	}
}

// Shell runs a command that the user typed, which needs no approval, though gates and deny rules apply.
// A command that a gate has changed is judged as the model's would be.
// The model sees the command and its output from its next round on.
func (s *Session) Shell(ctx context.Context, command string) (tool.Result, error) {
	args, _ := json.Marshal(map[string]string{"command": command})
	result := s.host.call(s.asUser(ctx), tool.Call{Name: "bash", Args: args}, true)
	if result.Denied {
		return result, nil
	}
	output := spill.Bound(s.host.outputDir(), result.Text)
	message := model.Text(model.User, sessionlog.Note(fmt.Sprintf("The user ran this themselves:\n$ %s\n%s", command, output)))
	record := recordOf("bash", result, 0)
	record.Args, record.Text, record.IsError = args, output, result.IsError
	e := sessionlog.Entry{Type: sessionlog.MessageEntry, Kind: "shell", Text: "!" + command, Source: s.host.opts.Source, Message: &message, Call: &record}
	if s.Busy() {
		e.Type = sessionlog.QueuedEntry
	}
	_, err := s.append(ctx, e)
	return result, err
}

func (s *Session) asUser(ctx context.Context) context.Context {
	return WithOrigin(s.Context(ctx), "", event.User)
}
