package hooks

import (
	"cmp"
	"context"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const (
	// maxSentBack is how many times in a row Stop hooks may keep a turn going in which the model calls no tool.
	maxSentBack = 8
	// idleAfter is how long the user has left a reply unanswered when Notification hooks are told.
	idleAfter = time.Minute
)

// named is an occurrence whose matcher sees the one field that it adds to the input.
func named(event hookfile.Event, field, name string) occurrence {
	return occurrence{event: event, names: []string{name}, input: func() fields { return fields{field: name} }}
}

// ofAgent is an occurrence whose matcher sees a subagent's kind, by any of its names.
func ofAgent(event hookfile.Event, s *core.Session, input fields) occurrence {
	return occurrence{event: event, names: bothForms(agentType(s)), input: func() fields { return input }}
}

// bothForms returns PLUGIN:NAME and NAME for the former, and otherwise the name alone.
func bothForms(name string) []string {
	if _, short, qualified := strings.Cut(name, ":"); qualified {
		return []string{name, short}
	}
	return []string{name}
}

func isSubagent(s *core.Session) bool { return s.Lineage().Parent != nil }

func (e *Engine) sessionStart(ctx context.Context, s *core.Session, resumed bool) (string, error) {
	if isSubagent(s) {
		return e.begin(ctx, s, ofAgent(hookfile.SubagentStart, s, nil)), nil
	}
	source := "startup"
	switch lineage := s.Lineage(); {
	case lineage.Forked:
		source = "fork"
	case lineage.Follows:
		source = "clear"
	case resumed:
		source = "resume"
	}
	return e.begin(ctx, s, named(hookfile.SessionStart, "source", source)), nil
}

// begin fires an event at which a refusal only tells the user, and returns the note for the model.
func (e *Engine) begin(ctx context.Context, s *core.Session, f occurrence) string {
	a := e.tell(ctx, f)
	e.entitle(ctx, s, a.title)
	return e.note(f.event, a.context...)
}

// tell fires an event that cannot be refused. The reason of a hook that tries is shown to the user.
func (e *Engine) tell(ctx context.Context, f occurrence) answer {
	a := e.fire(ctx, f)
	if a.blocked {
		e.warn(ctx, "its %s hook says: %s", f.event, a.reason)
	}
	return a
}

func (e *Engine) entitle(ctx context.Context, s *core.Session, title string) {
	if title == "" || isSubagent(s) {
		return
	}
	if err := s.Rename(title); err != nil {
		e.warn(ctx, "its hook could not name the session: %v", err)
	}
}

func (e *Engine) input(ctx context.Context, s *core.Session, in *core.Input) error {
	st := e.stateOf(s)
	if !isSubagent(s) && st.halted() == nil {
		for _, f := range e.promptFirings(in) {
			a := e.fire(ctx, f)
			if a.blocked {
				return &core.Veto{Reason: e.bound(a.reason)}
			}
			e.entitle(ctx, s, a.title)
			if note := e.note(f.event, a.context...); note != "" {
				in.Context = append(in.Context, sessionlog.Note(note))
			}
		}
	}
	// A prompt that is refused begins no turn, so no end of one would lift this.
	defer st.change(func(st *state) { st.halt = "" })
	return st.halted()
}

// promptFirings returns UserPromptSubmit, after UserPromptExpansion if a command has made the prompt.
func (e *Engine) promptFirings(in *core.Input) (firings []occurrence) {
	if !e.has(hookfile.UserPromptSubmit, hookfile.UserPromptExpansion) {
		return nil
	}
	prompt := in.Text
	if command, isCommand := e.host.Command(in.Typed); isCommand && in.Typed != in.Text {
		prompt = in.Typed
		typed := strings.Fields(prompt)[0]
		input := fields{
			"prompt": prompt, "command_name": typed[1:], "command_args": strings.TrimSpace(prompt[len(typed):]),
			"command_source": "custom", "expansion_type": "slash_command",
		}
		names := append([]string{command.Name}, command.Aliases...)
		if plugin, ok := strings.CutPrefix(command.Source, "plugin:"); ok {
			short := strings.TrimPrefix(command.Name, plugin+":")
			names = append(names, short, plugin+":"+short)
			input["command_name"], input["command_source"] = plugin+":"+short, "plugin"
		} else if strings.HasPrefix(command.Source, "mcp:") {
			input["command_source"], input["expansion_type"] = "mcp", "mcp_prompt"
		}
		firings = append(firings, occurrence{event: hookfile.UserPromptExpansion, names: names, input: func() fields { return input }})
	}
	return append(firings, occurrence{event: hookfile.UserPromptSubmit, input: func() fields { return fields{"prompt": prompt} }})
}

func (e *Engine) turnStart(_ context.Context, s *core.Session) error {
	st := e.stateOf(s)
	st.stopIdleTimer()
	st.change(func(st *state) { st.sentBack, st.inARow, st.batch = false, 0, nil })
	return nil
}

func (e *Engine) turnEnd(ctx context.Context, s *core.Session) error {
	waits := e.has(hookfile.Notification) && !isSubagent(s) && e.host.Attended(ctx)
	e.stateOf(s).change(func(st *state) {
		st.halt = ""
		if waits {
			st.idle = time.AfterFunc(idleAfter, func() { e.notify(ctx, "idle_prompt", "kcode is waiting for your input") })
		}
	})
	return nil
}

func (e *Engine) waiting(ctx context.Context, a core.Approval) error {
	e.notify(ctx, "permission_prompt", "kcode needs your permission to use "+toolname.Claude(a.Call.Name)[0])
	return nil
}

// notify does not wait for the hooks, as the user is waiting for the question.
func (e *Engine) notify(ctx context.Context, kind, message string) {
	f := occurrence{event: hookfile.Notification, names: []string{kind}, input: func() fields {
		return fields{"notification_type": kind, "title": "kcode", "message": message}
	}}
	if hooks := e.matching(f); len(hooks) > 0 {
		e.inBackground(ctx, hooks[0], func(ctx context.Context) { e.fire(ctx, f) })
	}
}

func ofCompaction(event hookfile.Event, c core.Compaction, field, text string) occurrence {
	trigger := "auto"
	if c.Reason == "manual" {
		trigger = c.Reason
	}
	return occurrence{event: event, names: []string{trigger}, input: func() fields { return fields{"trigger": trigger, field: text} }}
}

func (e *Engine) preCompact(ctx context.Context, _ *core.Session, c *core.Compaction) error {
	if a := e.fire(ctx, ofCompaction(hookfile.PreCompact, *c, "custom_instructions", c.Advice)); a.blocked || a.halt != "" {
		return &core.Veto{Reason: e.bound(cmp.Or(a.reason, a.halt))}
	}
	return nil
}

// postCompact also starts the session again, since the summary has dropped what its start told the model.
func (e *Engine) postCompact(ctx context.Context, s *core.Session, c core.Compaction) error {
	e.tell(ctx, ofCompaction(hookfile.PostCompact, c, "compact_summary", c.Summary))
	if !isSubagent(s) {
		e.stateOf(s).addNote(e.begin(ctx, s, named(hookfile.SessionStart, "source", "compact")))
	}
	return nil
}

func (e *Engine) takeNotes(_ context.Context, s *core.Session) (note string, _ error) {
	e.stateOf(s).change(func(st *state) { note, st.notes = strings.Join(st.notes, "\n\n"), nil })
	return note, nil
}

func (e *Engine) afterRound(ctx context.Context, s *core.Session, round core.Round) error {
	st := e.stateOf(s)
	var batch []fields
	st.change(func(st *state) {
		batch, st.batch = st.batch, nil
		if round.ToolCalls > 0 {
			st.inARow = 0
		}
	})
	if len(batch) > 0 {
		a := e.fire(ctx, occurrence{event: hookfile.PostToolBatch, input: func() fields { return fields{"tool_calls": batch} }})
		st.addNote(e.note(hookfile.PostToolBatch, a.context...))
		if a.blocked {
			return &core.Veto{Reason: e.bound(a.reason)}
		}
	}
	return st.halted()
}

func (e *Engine) review(ctx context.Context, s *core.Session, r core.Review) (string, error) {
	st := e.stateOf(s)
	input := fields{"last_assistant_message": r.Reply}
	st.change(func(st *state) { input["stop_hook_active"] = st.sentBack })
	f := occurrence{event: hookfile.Stop, input: func() fields { return input }}
	if isSubagent(s) {
		f = ofAgent(hookfile.SubagentStop, s, input)
	}
	a := e.fire(ctx, f)
	again := e.note(f.event, append(a.context, a.reason)...)
	if a.halt != "" {
		e.show(ctx, a.halt)
		return "", nil
	}
	if again == "" {
		return "", nil
	}
	var inARow int
	st.change(func(st *state) {
		st.inARow++
		st.sentBack, inARow = true, st.inARow
	})
	if inARow > maxSentBack {
		e.warn(ctx, "its %s hook has sent the model back %d times in a row with no tool call, which is the limit", f.event, maxSentBack)
		return "", nil
	}
	return again, nil
}

func (e *Engine) sessionEnd(ctx context.Context, s *core.Session) error {
	defer e.forget(s)
	if isSubagent(s) {
		return nil
	}
	var reason string
	switch {
	case !e.host.Attended(ctx):
		reason = "other"
	case e.host.Context().Err() != nil:
		reason = "prompt_input_exit"
	default:
		reason = "clear"
	}
	e.tell(ctx, named(hookfile.SessionEnd, "reason", reason))
	return nil
}
