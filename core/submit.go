package core

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/suggest"
)

// Submit takes what a user typed: a slash command, or else a prompt for [Session.Prompt].
// Like that, it returns a result beside any error.
func (s *Session) Submit(ctx context.Context, in Input) (*Result, error) {
	name, args, isCommand := splitCommand(in.Text)
	if !isCommand {
		return s.Prompt(ctx, in)
	}
	output, err := s.runCommand(ctx, in, name, args)
	if err != nil || output.Prompt == nil {
		return &Result{Output: output}, err
	}
	made := *output.Prompt
	in.Typed, in.Text = in.Text, made.Text
	in.Images, in.Context = append(made.Images, in.Images...), append(made.Context, in.Context...)
	in.Allow = append(made.Allow, in.Allow...)
	if made.Model != "" {
		in.Model = made.Model
	}
	result, err := s.Prompt(ctx, in)
	result.Output = output
	return result, err
}

// enter returns ctx for work that in causes, with its allow rules.
func (s *Session) enter(ctx context.Context, in Input) (context.Context, error) {
	if sc := scopeOf(ctx); sc.turn != nil && s.parent == nil {
		sc.allow = nil // a turn's own rules reach its subagents, and no other session
		ctx = sc.in(ctx)
	}
	allow, err := permission.ParseRules(in.Allow)
	return WithRules(s.origin(ctx, in), allow), setupError(err)
}

func (s *Session) origin(ctx context.Context, in Input) context.Context {
	if scopeOf(ctx).intent == "" {
		ctx = WithOrigin(ctx, "", event.User)
	}
	ctx = WithOrigin(s.Context(ctx), in.Source, in.Intent)
	sc := scopeOf(ctx)
	if sc.intent == event.User && s.parent == nil {
		s.host.SetActive(s)
	}
	sc.unattended = sc.unattended || in.Unattended
	return sc.in(ctx)
}

func (s *Session) runCommand(ctx context.Context, in Input, name, args string) (_ Output, err error) {
	defer bug.Catch(&err, "/"+name)
	ctx, err = s.enter(ctx, in)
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
		return Output{}, fmt.Errorf("%w /%s%s; /help lists the commands", ErrUnknownCommand, name, suggest.Hint("/"+name, names))
	}
	if !command.Instant {
		if err := s.WhenIdle(ctx); err != nil {
			return Output{}, err
		}
	}
	return command.Run(ctx, s, args)
}

// ErrUnknownCommand is wrapped when a line names no command.
var ErrUnknownCommand = errors.New("unknown command")

// Command returns the command that a line such as "/model opus" would run.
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

// splitCommand does not take a line that starts with a path, such as "/etc/hosts is wrong", for a command.
func splitCommand(line string) (name, args string, ok bool) {
	name, ok = strings.CutPrefix(line, "/")
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, args = name[:end], strings.TrimSpace(name[end:])
	}
	return name, args, ok && name != "" && !strings.Contains(name, "/")
}

// ErrInterrupted is the error of a turn that [Session.Interrupt] or [Host.Close] ended.
var ErrInterrupted = errors.New("interrupted")

// occupy waits for the session's slot. The context that it returns ends on an interrupt.
func (s *Session) occupy(ctx context.Context) (_ context.Context, release func(), _ error) {
	select {
	case s.slot <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
	s.awaitEnding()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		<-s.slot
		return nil, nil, errClosed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.host.life, func() { cancel(ErrInterrupted) })
	s.interrupt = cancel
	return ctx, func() {
		s.mu.Lock()
		s.interrupt, s.steerable = nil, false
		s.mu.Unlock()
		stop()
		cancel(nil)
		<-s.slot
	}, nil
}

// Interrupt ends the running turn, if there is one: its request, its commands and its subagents.
// Queued messages stay queued.
func (s *Session) Interrupt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.interrupt != nil {
		s.interrupt(ErrInterrupted)
	}
}

// Busy reports whether a turn or a summary is running.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.interrupt != nil
}

// WhenIdle waits until the running turn, and those in line behind it, have ended.
// It must not be called from within one of them.
func (s *Session) WhenIdle(ctx context.Context) error {
	select {
	case s.slot <- struct{}{}:
		<-s.slot
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
