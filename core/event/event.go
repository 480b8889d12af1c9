// Package event carries what happens in a host to whoever listens: front ends, plugins and hooks.
package event

// Event is one thing that happened.
type Event struct {
	Kind string `json:"kind"`
	// Source is who raised it: "tui", "headless", "daemon", "watcher", "hook:NAME" or "plugin:NAME".
	Source string `json:"source"`
	// Intent is on whose behalf: [User], [Model], [Automation] or [System].
	Intent string `json:"intent"`
	// Data is never nil, encodes as JSON and must not be changed by a listener.
	// An event that belongs to a session has its ID under "session".
	Data Data `json:"data"`
}

// Data is an event's fields.
type Data map[string]any

// String returns a field, or "" if it is absent or no string.
func (d Data) String(key string) string {
	s, _ := d[key].(string)
	return s
}

// The intents.
const (
	User       = "user"
	Model      = "model"
	Automation = "automation"
	System     = "system"
)

// The kinds, each with its fields. "usage" is a model.Usage; "args" and "structured" are json.RawMessage.
const (
	TurnStarted  = "core.app.turn-started"  //
	TurnFinished = "core.app.turn-finished" // rounds, usage
	TurnError    = "core.app.turn-error"    // message, interrupted; in place of TurnFinished
	Warning      = "core.app.warning"       // message
	Result       = "core.app.result"        // the outcome of a headless run
	// Mounted says that the host's tools, commands or display changed.
	Mounted = "core.app.mounted" // extension

	MessageStart    = "core.message.start"    // round, from 1
	MessageDelta    = "core.message.delta"    // text
	MessageThinking = "core.message.thinking" // text
	MessageCall     = "core.message.call"     // tool, whose arguments are arriving
	MessageRetry    = "core.message.retry"    // message, attempt, of, wait_ms; the deltas so far are void
	MessageEnd      = "core.message.end"      // id, round, text, usage, tool_calls (a count)

	ToolStarted  = "core.tool.started"  // id, tool, args, caller, parent
	ToolProgress = "core.tool.progress" // id, caller, text
	ToolFinished = "core.tool.finished" // as started, and is_error, denied, text, structured, diff, duration_ms

	// EntryAdded follows the entry's write to disk.
	EntryAdded = "core.session.entry" // id, type
	// SessionChanged says that a session's status changed.
	SessionChanged = "core.session.changed" // field: model, effort, mode, style, title, queued or usage; from, to
	// SessionBranched says that the conversation now ends elsewhere, and should be read again.
	SessionBranched   = "core.session.branched"   // id
	SessionOpened     = "core.session.opened"     // parent, for a subagent's session
	SessionClosed     = "core.session.closed"     //
	SessionCompacting = "core.session.compacting" // reason: size, overflow or manual

	FileChanged      = "core.fs.change"         // path, relative with slashes
	TimerTick        = "core.timer.tick"        // name
	SubagentStarted  = "core.subagent.started"  // name, kind, prompt, background, id (of the call that started it)
	SubagentFinished = "core.subagent.finished" // name, result, is_error
	WorktreeCreated  = "core.worktree.create"   // path, branch

	HookStarted  = "core.hook.started"  // hook, on
	HookFinished = "core.hook.finished" // hook, outcome (done, failed, replaced or dropped), message, text, output

	PluginLog    = "core.plugin.log"    // plugin, message
	PluginNotify = "core.plugin.notify" // plugin, title, body
	PluginVeto   = "core.plugin.veto"   // plugin, reason
)
