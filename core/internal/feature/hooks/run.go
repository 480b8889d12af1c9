package hooks

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/hookfile"
	"kcode.invalid/kcode.git/core/internal/spill"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/environ"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/tool"
)

// fields is a JSON object.
type fields = map[string]any

// occurrence is one time that an event happens.
type occurrence struct {
	event hookfile.Event
	// names are what a matcher sees, and call is what an "if" does.
	names []string
	call  *tool.Call
	// input returns the event's own part of what the hooks read. It is called only if one fires.
	input func() fields
}

// fire runs the hooks that match, side by side, and returns what those in the foreground have answered.
// It has already shown their messages, and noted a demand to end the turn.
func (e *Engine) fire(ctx context.Context, f occurrence) answer {
	hooks := e.matching(f)
	if len(hooks) == 0 {
		return answer{}
	}
	input, readable, err := e.describe(ctx, f)
	if err != nil {
		e.warn(ctx, "its %s hooks did not run: %v", f.event, err)
		return answer{}
	}
	answers := make([]answer, len(hooks))
	var running sync.WaitGroup
	for i, hook := range hooks {
		if hook.Async {
			e.inBackground(ctx, hook, func(ctx context.Context) { e.deliverLate(ctx, hook, e.run(ctx, hook, input, readable)) })
		} else {
			running.Go(func() { answers[i] = e.run(ctx, hook, input, readable) })
		}
	}
	running.Wait()
	all := merge(answers)
	e.show(ctx, all.messages...)
	if s := core.SessionFrom(ctx); all.halt != "" && s != nil && s.Busy() && canEndTurn(f.event) {
		e.stateOf(s).change(func(st *state) { st.halt = all.halt })
	}
	return all
}

// canEndTurn is false for the events that may come with no turn under way, where a demand to end it would hit the next.
func canEndTurn(event hookfile.Event) bool {
	return event != hookfile.Notification && event != hookfile.PreCompact && event != hookfile.PostCompact
}

// matching returns each command once, however many matchers lead to it.
func (e *Engine) matching(f occurrence) (found []hookfile.Hook) {
	for _, hook := range e.hooks[f.event] {
		same := func(other hookfile.Hook) bool {
			return other.Command == hook.Command && slices.Equal(other.Args, hook.Args)
		}
		if hook.Matches(f.names...) && !slices.ContainsFunc(found, same) && (hook.If == "" || e.meets(*f.call, hook.If)) {
			found = append(found, hook)
		}
	}
	return found
}

// describe returns the hooks' input, and the folder of the transcripts that it names.
func (e *Engine) describe(ctx context.Context, f occurrence) (input []byte, readable string, err error) {
	if readable, err = e.folder("transcripts"); err != nil {
		return nil, "", err
	}
	s := core.SessionFrom(ctx)
	_, dir := Folders(ctx, e.host)
	all := fields{"hook_event_name": f.event, "cwd": dir, "session_id": sessionID(s), "permission_mode": claudeMode(e.host.Mode(ctx))}
	top := s.Top()
	if all["transcript_path"], err = e.stateOf(top).transcript.update(readable, top, e.host); err != nil {
		return nil, "", fmt.Errorf("writing the transcript: %w", err)
	}
	if s != top {
		all["agent_id"], all["agent_type"] = s.ID(), agentType(s)
	}
	if f.event == hookfile.SubagentStop {
		if all["agent_transcript_path"], err = e.stateOf(s).transcript.update(readable, s, e.host); err != nil {
			return nil, "", fmt.Errorf("writing the transcript: %w", err)
		}
	}
	maps.Copy(all, f.input())
	input, err = rawjson.Marshal(all)
	return append(input, '\n'), readable, err
}

func claudeMode(mode permission.Mode) string {
	switch mode {
	case permission.AcceptEdits:
		return "acceptEdits"
	case permission.Bypass:
		return "bypassPermissions"
	default:
		return string(mode)
	}
}

// sessionID returns the ID by which hooks know a session: a subagent has that of the session that it works for.
func sessionID(s *core.Session) string {
	if s == nil {
		return ""
	}
	return s.Top().ID()
}

// Folders returns the project's root and the working directory under ctx.
func Folders(ctx context.Context, host *core.Host) (root, dir string) {
	if s := core.SessionFrom(ctx); s != nil {
		return s.Folders()
	}
	return host.Project().Root, host.Project().Dir
}

// Variables returns those that Claude Code gives every program that it starts under ctx.
func Variables(ctx context.Context, host *core.Host) []string {
	root, _ := Folders(ctx, host)
	return []string{
		"CLAUDECODE=1", "CLAUDE_PROJECT_DIR=" + root, "CLAUDE_CODE_SESSION_ID=" + sessionID(core.SessionFrom(ctx)),
		"PYTHONDONTWRITEBYTECODE=1", // Python would try to write beside each script, and be refused
	}
}

func agentType(s *core.Session) string { return cmp.Or(s.Lineage().Agent, "general-purpose") }

// run runs one hook. One that fails is reported, and has no answer.
func (e *Engine) run(ctx context.Context, hook hookfile.Hook, input []byte, readable string) answer {
	name := fmt.Sprintf("its %s hook `%s`", hook.Event, plain.Clip(strings.Join(append([]string{hook.Command}, hook.Args...), " "), 100))
	outcome, err := e.execute(ctx, hook, input, readable)
	if ctx.Err() != nil {
		return answer{}
	}
	for _, refusal := range outcome.Refusals {
		e.warn(ctx, "%s: %s", name, e.owner.Explain(refusal))
	}
	if err != nil {
		e.warn(ctx, "%s failed, and kcode went on without it: %v", name, err)
		return answer{}
	}
	a, err := readAnswer(hook.Event, outcome)
	if err != nil {
		e.warn(ctx, "%s %v", name, err)
	}
	return a
}

func (e *Engine) execute(ctx context.Context, hook hookfile.Hook, input []byte, readable string) (confined.Outcome, error) {
	rights, err := e.owner.Rights(ctx, hook)
	if err != nil {
		return confined.Outcome{}, err
	}
	rights.Read = append(slices.Clip(rights.Read), readable)
	_, dir := Folders(ctx, e.host)
	rights.Env = append(slices.Clip(rights.Env), "PWD="+dir)
	if hook.Event == hookfile.SessionStart {
		collect, err := e.offerEnvFile(ctx, &rights)
		if err != nil {
			return confined.Outcome{}, err
		}
		defer collect()
	}
	job := confined.Job{Command: withFolders(hook.Command, rights.Env), Dir: dir, Input: input, Timeout: hook.Timeout}
	if hook.Args != nil {
		job.Command, job.Args = e.owner.Expand(ctx, hook.Command), []string{}
		for _, arg := range hook.Args {
			job.Args = append(job.Args, e.owner.Expand(ctx, arg))
		}
	}
	return e.runner.Run(ctx, rights, job)
}

// withFolders fills the folders into a shell command, as Claude Code does even between single quotes. A path that
// the shell could take for more than text is left for the shell to fill in, from the environment.
func withFolders(command string, env []string) string {
	const harmless = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-+@"
	for _, name := range []string{"CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_PROJECT_DIR"} {
		if path := environ.Get(env, name); path != "" && strings.Trim(path, harmless) == "" {
			command = strings.ReplaceAll(command, "${"+name+"}", path)
		}
	}
	return command
}

// inBackground runs work with what ctx knows of its session, but until the engine closes.
func (e *Engine) inBackground(ctx context.Context, hook hookfile.Hook, work func(context.Context)) {
	select {
	case e.background <- struct{}{}:
	default:
		e.warn(ctx, "a %s hook did not run, as %d are running in the background, which is the limit", hook.Event, maxBackground)
		return
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(e.life, cancel)
	go func() {
		defer func() { <-e.background }()
		defer cancel()
		defer detach()
		work(ctx)
	}()
}

// deliverLate acts on the answer of a hook in the background, which is too late to decide anything.
func (e *Engine) deliverLate(ctx context.Context, hook hookfile.Hook, a answer) {
	e.show(ctx, a.messages...)
	s := core.SessionFrom(ctx)
	if s == nil || ctx.Err() != nil {
		return
	}
	if note := e.note(hook.Event, a.context...); note != "" {
		e.stateOf(s).addNote(note)
	}
	if hook.Rewake && a.blocked {
		s.Top().Inject(core.Input{Text: e.bound(a.reason), Source: "a hook of " + e.owner.Label(), Unattended: !e.host.Attended(ctx)})
	}
}

// show passes messages on to the user.
func (e *Engine) show(ctx context.Context, messages ...string) {
	for _, message := range messages {
		e.host.Emit(ctx, event.PluginNotifyData{Plugin: e.owner.Name(), Body: plain.Ends(message, maxText)})
	}
}

// maxText is the most of one hook's text, in bytes, that reaches the model. The rest is saved to a file.
const maxText = 10_000

// bound also keeps a text from ending the note of kcode's that it stands in.
func (e *Engine) bound(text string) string {
	return spill.BoundTo(spill.Dir(e.host.Project()), strings.ReplaceAll(text, "</kcode>", "</ kcode>"), maxText)
}

// note words what hooks have to tell the model. It returns "" if that is nothing.
func (e *Engine) note(event hookfile.Event, texts ...string) string {
	var notes []string
	for _, text := range texts {
		if text != "" {
			notes = append(notes, fmt.Sprintf("From a %s hook of %s:\n%s", event, e.owner.Label(), e.bound(text)))
		}
	}
	return strings.Join(notes, "\n\n")
}
