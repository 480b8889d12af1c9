package core

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/logstore"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

// Attach adds to in each file, image, PDF or folder that its text mentions as @path or @"a path". A file may be
// followed by its lines, as in @a.go:8-12 or @a.go#L8-12. Where a person typed a mention, it needs no approval,
// and they are told if it attaches nothing. It is for kcode's own modules, and may change in any release.
func (s *Session) Attach(ctx context.Context, in *Input) {
	ctx = s.asUser(ctx)
	var missing []string
	for _, mention := range prompt.Mentions(in.Text) {
		if slices.Contains(scopeOf(ctx).pasted, mention) {
			continue
		}
		call, found := s.callFor(mention)
		if !found {
			missing = append(missing, "@"+plain.Clip(mention, 80))
			continue
		}
		result := s.host.call(ctx, call, in.Typed == "" && s.host.Attended(ctx))
		if result.IsError {
			s.host.Warn(ctx, "@%s is not attached: %s", mention, builtin.Cause(result.Text))
			continue
		}
		text := spill.Bound(s.host.outputDir(), result.Text)
		in.Context = append(in.Context, sessionlog.Note(fmt.Sprintf("The user attached %s:\n%s", mention, text)))
		in.Images = append(in.Images, result.Images...)
	}
	switch {
	case in.Typed != "":
	case len(missing) == 1:
		s.host.Warn(ctx, "%s is not attached: there is no such file or folder", missing[0])
	case len(missing) > 1:
		s.host.Warn(ctx, "%s are not attached: there are no such files or folders", plain.Clip(strings.Join(missing, ", "), 300))
	}
}

// withPastedMentions keeps a command from attaching what its line mentions only inside a paste. in.Typed is the
// line as the user saw it, if that differs.
func withPastedMentions(ctx context.Context, in Input) context.Context {
	if in.Typed == "" {
		return ctx
	}
	sc, seen := scopeOf(ctx), prompt.Mentions(in.Typed)
	sc.pasted = slices.DeleteFunc(prompt.Mentions(in.Text), func(mention string) bool { return slices.Contains(seen, mention) })
	return sc.in(ctx)
}

// callFor returns the call that reads what a mention names. A file whose own name ends like a range of lines comes first.
func (s *Session) callFor(mention string) (call tool.Call, found bool) {
	stat := func(path string) os.FileInfo {
		resolved, err := paths.Resolve(s.dir, s.host.Project().UserHome, path)
		if err != nil {
			return nil
		}
		info, _ := os.Stat(resolved) // what cannot be reached is not there
		return info
	}
	args := map[string]any{"path": mention}
	info := stat(mention)
	if path, first, last := prompt.CutLines(mention); info == nil && first > 0 {
		info, args = stat(path), map[string]any{"path": path, "offset": first, "limit": last - first + 1}
	}
	if info == nil {
		return tool.Call{}, false
	}
	call.Name = "fs_read"
	if info.IsDir() {
		call.Name, args = "fs_list", map[string]any{"path": args["path"]}
	}
	call.Args, _ = json.Marshal(args) // they hold only text and numbers
	return call, true
}

// Shell runs a command that the user typed, which needs no approval, though gates and deny rules apply.
// A command that a gate has changed is judged as the model's would be.
// The model sees the command and its output from its next round on.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Shell(ctx context.Context, command string) (tool.Result, error) {
	args, _ := json.Marshal(map[string]string{"command": command})
	result := s.host.call(s.asUser(ctx), tool.Call{Name: "bash", Args: args}, true)
	if result.Denied {
		return result, nil
	}
	output := spill.Bound(s.host.outputDir(), result.Text)
	message := model.Text(model.User, sessionlog.Note(fmt.Sprintf("The user ran this themselves:\n$ %s\n%s", command, output)))
	record := logstore.RecordOf("bash", result, 0)
	record.Args, record.Text, record.IsError = args, output, result.IsError
	e := sessionlog.Entry{
		Type: sessionlog.MessageEntry, Kind: "shell", Text: "!" + command, Source: s.host.opts.Source, Message: &message, Call: &record,
	}
	if s.Busy() {
		e.Type = sessionlog.QueuedEntry
	}
	_, err := s.append(ctx, e)
	return result, err
}

func (s *Session) asUser(ctx context.Context) context.Context {
	return WithOrigin(s.Context(ctx), "", event.User)
}
