package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Submit takes what a user typed: a slash command, or else a prompt for [Session.Prompt].
// Like that, it returns a result beside any error. It is for kcode's own modules, and may change in any release.
func (s *Session) Submit(ctx context.Context, in Input) (*Result, error) {
	name, args, isCommand := splitCommand(in.Text)
	if !isCommand {
		return s.Prompt(ctx, in)
	}
	output, err := s.runCommand(ctx, in, name, args)
	if err != nil || output.Prompt == nil || output.Switch != nil {
		return &Result{Output: output}, err
	}
	made := *output.Prompt
	in.Typed, in.Text = in.Text, made.Text
	if made.Typed == made.Text {
		in.Typed = made.Typed
	}
	in.Images, in.Context = slices.Concat(made.Images, in.Images), slices.Concat(made.Context, in.Context)
	in.Allow, in.Disallow = slices.Concat(made.Allow, in.Allow), slices.Concat(made.Disallow, in.Disallow)
	if made.Model != "" {
		in.Model = made.Model
	}
	result, err := s.Prompt(ctx, in)
	result.Output = output
	return result, err
}

// withInput returns ctx for the work that in causes, with its origin and its allow rules.
func (s *Session) withInput(ctx context.Context, in Input) (context.Context, error) {
	allow, err := access.ParseRules(in.Allow)
	if err != nil {
		return nil, setupError(err)
	}
	sc := scopeOf(s.withOrigin(ctx, in))
	if s.parent != nil {
		allow = slices.Concat(sc.allow, allow) // a turn's own rules reach its subagents, and no other session
	}
	sc.allow = allow
	return sc.in(ctx), nil
}

// withOrigin returns ctx as a part of the session, with the source and intent of in.
func (s *Session) withOrigin(ctx context.Context, in Input) context.Context {
	sc := scopeOf(s.Context(ctx))
	sc.source = cmp.Or(in.Source, sc.source)
	sc.intent = cmp.Or(in.Intent, sc.intent, event.User)
	sc.unattended = sc.unattended || in.Unattended
	if sc.intent == event.User && s.parent == nil {
		s.host.SetActive(s)
	}
	return sc.in(ctx)
}

func (s *Session) runCommand(ctx context.Context, in Input, name, args string) (_ Output, err error) {
	defer bug.Catch(&err, "/"+name)
	ctx, err = s.withInput(ctx, in)
	if err != nil {
		return Output{}, err
	}
	command, known := s.host.Command(in.Text)
	if !known || !command.Instant {
		// A command that is not here yet may be a plugin's. Instant ones, such as /reload, work when start-up has failed.
		if err := s.host.Ready(ctx); err != nil && (!known || ctx.Err() != nil) {
			return Output{}, err
		}
		command, known = s.host.Command(in.Text)
	}
	if !known {
		var names []string
		for _, c := range s.host.Commands() {
			names = append(names, "/"+c.Name)
		}
		advice := "/help lists the commands"
		if args != "" {
			advice += ", and a space before the slash makes it a prompt"
		}
		return Output{}, fmt.Errorf("%w /%s%s; %s", ErrUnknownCommand, name, suggest.Hint("/"+name, names), advice)
	}
	if !command.Instant {
		if err := s.WhenIdle(ctx); err != nil {
			return Output{}, err
		}
	}
	return command.Run(withPastedMentions(ctx, in), s, args)
}

// ErrUnknownCommand is wrapped when a line names no command. It is for kcode's own modules, and may change in any release.
var ErrUnknownCommand = errors.New("unknown command")

// Command returns the command that a line such as "/model opus" would run.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Command(line string) (Command, bool) {
	if name, _, ok := splitCommand(line); ok {
		for _, c := range h.catalog.Load().commands {
			if c.answersTo(name) {
				return c, true
			}
		}
	}
	return Command{}, false
}

// IsCommand reports whether [Session.Submit] takes a line for a slash command, known or not.
// It is for kcode's own modules, and may change in any release.
func IsCommand(line string) bool {
	_, _, ok := splitCommand(line)
	return ok
}

// splitCommand does not take a line that starts with a path, such as "/etc/hosts is wrong", for a command.
func splitCommand(line string) (name, args string, ok bool) {
	name, ok = strings.CutPrefix(line, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, args = name[:end], strings.TrimSpace(name[end:])
	}
	return name, args, ok && name != "" && !strings.Contains(name, "/")
}
