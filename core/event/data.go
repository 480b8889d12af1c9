package event

import (
	"encoding/json"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

// Call is the part that the events about a tool call share.
type Call struct {
	ID     string          `json:"id"`
	Tool   string          `json:"tool"`
	Args   json.RawMessage `json:"args"`
	Caller string          `json:"caller"`
	// Parent is the ID of the call that made this one.
	Parent string `json:"parent"`
	// Effects is what the tool declared for these arguments, if it did.
	Effects []tool.Effect `json:"-"`
}

// TurnStartedData says that a turn has begun.
type TurnStartedData struct{}

// TurnFinishedData says that a turn has ended well.
type TurnFinishedData struct {
	Rounds int         `json:"rounds"`
	Usage  model.Usage `json:"usage"`
}

// TurnErrorData comes in place of [TurnFinishedData] when a turn fails or is interrupted.
type TurnErrorData struct {
	Message     string `json:"message"`
	Interrupted bool   `json:"interrupted"`
}

// WarningData is a problem that stops nothing.
type WarningData struct {
	Message string `json:"message"`
}

// MountedData says that the host's tools, commands or display changed.
type MountedData struct {
	Extension string `json:"extension"`
}

// MessageStartData says that a request has left.
type MessageStartData struct {
	// Round counts from 1.
	Round int `json:"round"`
}

// MessageDeltaData is the next piece of a reply.
type MessageDeltaData struct {
	Text string `json:"text"`
}

// MessageThinkingData is the next piece of the model's thinking.
type MessageThinkingData struct {
	Text string `json:"text"`
}

// MessageCallData says that the arguments of a call are arriving.
type MessageCallData struct {
	Tool string `json:"tool"`
}

// MessageArgumentsData is the next piece of those arguments, as the model writes them.
type MessageArgumentsData struct {
	Text string `json:"text"`
}

// MessageRetryData says that a request will be sent again. The pieces so far are void.
type MessageRetryData struct {
	Message string `json:"message"`
	Attempt int    `json:"attempt"`
	Of      int    `json:"of"`
	WaitMS  int64  `json:"wait_ms"`
}

// MessageEndData says that a reply is whole, and stored.
type MessageEndData struct {
	// ID is that of its entry.
	ID        string      `json:"id"`
	Round     int         `json:"round"`
	Text      string      `json:"text"`
	Usage     model.Usage `json:"usage"`
	ToolCalls int         `json:"tool_calls"`
}

// ToolStartedData says that a call has been made. It has not been judged yet.
type ToolStartedData struct {
	Call
}

// ToolProgressData is output of a call that is running.
type ToolProgressData struct {
	ID     string `json:"id"`
	Caller string `json:"caller"`
	Text   string `json:"text"`
}

// ToolFinishedData is a call's outcome. A gate may have changed its arguments.
type ToolFinishedData struct {
	Call
	IsError    bool   `json:"is_error"`
	Denied     bool   `json:"denied"`
	DurationMS int64  `json:"duration_ms"`
	Text       string `json:"text"`
	Diff       string `json:"diff"`
	// Structured is left out when it is very large.
	Structured json.RawMessage `json:"structured,omitempty"`
	ExitCode   int             `json:"-"`
	Changes    []tool.Change   `json:"-"`
}

// EntryAddedData follows an entry's write to disk.
type EntryAddedData struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

// SessionChangedData says that a session's status changed.
type SessionChangedData struct {
	// Field is "model", "effort", "mode", "style", "title", "queued", "usage" or "context". It is "rules" or
	// "session_rules" when an approval added the rules in To, for good or for this session.
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// SessionBranchedData says that the conversation now ends elsewhere, and should be read again.
type SessionBranchedData struct {
	// ID is that of the entry at which it ends.
	ID string `json:"id"`
}

// SessionOpenedData says that a session is now open in this host.
type SessionOpenedData struct {
	// Parent is set for a subagent's session.
	Parent string `json:"parent"`
}

// SessionClosedData says that a session has closed.
type SessionClosedData struct{}

// SessionCompactingData says that a conversation is being summarised.
type SessionCompactingData struct {
	// Reason is "size", "overflow" or "manual".
	Reason string `json:"reason"`
}

// FileChangedData says that a file of the project changed.
type FileChangedData struct {
	// Path is relative, with slashes.
	Path string `json:"path"`
}

// TimerTickData says that a plugin's timer is due.
type TimerTickData struct {
	Name string `json:"name"`
}

// SubagentStartedData says that a subagent has begun its task.
type SubagentStartedData struct {
	// ID is that of the call which started it.
	ID         string `json:"id"`
	Name       string `json:"name"`
	Kind       string `json:"kind"`
	Prompt     string `json:"prompt"`
	Background bool   `json:"background"`
}

// SubagentFinishedData is a subagent's report.
type SubagentFinishedData struct {
	Name    string `json:"name"`
	Result  string `json:"result"`
	IsError bool   `json:"is_error"`
}

// JobStartedData says that a command was left running in the background.
type JobStartedData struct {
	ID      string `json:"id"`
	Command string `json:"command"`
}

// JobFinishedData says that a command in the background has ended.
type JobFinishedData struct {
	ID       string `json:"id"`
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
}

// WorktreeCreatedData says that a git worktree was made.
type WorktreeCreatedData struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
}

// HookStartedData says that one of the [[hooks]] of the settings has begun.
type HookStartedData struct {
	Hook string `json:"hook"`
	On   string `json:"on"`
}

// HookFinishedData is the outcome of one of the [[hooks]] of the settings.
type HookFinishedData struct {
	Hook string `json:"hook"`
	// Outcome is "done", "failed", "replaced" or "dropped".
	Outcome string `json:"outcome"`
	Message string `json:"message"`
	Text    string `json:"text"`
	Output  string `json:"output"`
}

// PluginLogData is a line of a plugin's log.
type PluginLogData struct {
	Plugin  string `json:"plugin"`
	Message string `json:"message"`
}

// PluginNotifyData is a plugin's notice for the user.
type PluginNotifyData struct {
	Plugin string `json:"plugin"`
	Title  string `json:"title"`
	Body   string `json:"body"`
	Level  string `json:"level,omitempty"`
}

// PluginVetoData says that an extension's hook refused something.
type PluginVetoData struct {
	Plugin string `json:"plugin"`
	Reason string `json:"reason"`
	// Point names the hook, such as "gate" or "input".
	Point string `json:"point"`
}
