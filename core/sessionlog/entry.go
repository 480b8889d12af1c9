package sessionlog

import (
	"encoding/json"
	"time"

	"kcode.invalid/kcode.git/core/model"
)

// EntryType says what an [Entry] records.
type EntryType string

// The types of entry, each with the fields that it uses. A reader skips the types that it does not know.
const (
	// HeaderEntry is the first line: Version, and Text for the project's root or the session's worktree.
	// In the second case Source is the project's root. Its ID is the session's.
	HeaderEntry EntryType = "header"
	// MessageEntry is a step of the conversation: Message. A user's also has Text, as typed, and Source,
	// with Kind "prompt" if it began a turn. The model's has Usage. A result, and a command that the user typed, has Call.
	MessageEntry EntryType = "message"
	// PartialEntry is the Text of a reply that was cut short. The model does not see it again.
	PartialEntry EntryType = "partial"
	// SettingEntry sets the "model", "effort", "style", "title" or "project" named in Kind to Text, on every branch.
	SettingEntry EntryType = "setting"
	// CompactionEntry replaces all before it, but for the entries in Refs, with the summary in Text and
	// with Attached. Shortened is as for a [ShortenEntry].
	CompactionEntry EntryType = "compaction"
	// ShortenEntry gives the model the texts in Shortened in place of earlier results. If it clears old ones,
	// Refs holds the last of them.
	ShortenEntry EntryType = "shorten"
	// CustomEntry is an extension's own: Kind and Data. The model does not see it.
	CustomEntry EntryType = "custom"
	// BranchEntry only moves the end of the conversation to its Parent.
	BranchEntry EntryType = "branch"
	// QueuedEntry is a message that waits for the next round, until a later entry has it in Refs.
	QueuedEntry EntryType = "queued"
	// WithdrawnEntry takes back the queued messages in Refs.
	WithdrawnEntry EntryType = "withdrawn"
	// RepairEntry keeps the "thinking" or "images" (Kind) before it from the model, or marks the line
	// before it as "torn".
	RepairEntry EntryType = "repair"
	// UsageEntry is spending outside the conversation, such as a subagent's.
	UsageEntry EntryType = "usage"
)

// Entry is one line of a session's log. Entries form a tree, and the path to the last one is the
// conversation. What an Entry points to is shared, and must not be changed.
type Entry struct {
	Type EntryType `json:"type"`
	// ID is a ULID, so a later entry's sorts after an earlier one's.
	ID      string          `json:"id"`
	Parent  string          `json:"parent,omitempty"`
	Time    time.Time       `json:"time"`
	Version int             `json:"version,omitempty"`
	Kind    string          `json:"kind,omitempty"`
	Text    string          `json:"text,omitempty"`
	Source  string          `json:"source,omitempty"`
	Refs    []string        `json:"refs,omitempty"`
	Message *model.Message  `json:"message,omitempty"`
	Usage   *model.Usage    `json:"usage,omitempty"`
	Call    *CallRecord     `json:"call,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
	// Shortened maps the ID of a result's entry to the text that stands for it.
	Shortened map[string]string `json:"shortened,omitempty"`
	// Attached is what kcode tells the model beside a summary.
	Attached string `json:"attached,omitempty"`
	// Seen, in a message, maps each file that the model has read or written since the last message to
	// the SHA-256 of its content.
	Seen map[string]string `json:"seen,omitempty"`
}

// IsPrompt reports whether e is the user message that began a turn.
func (e Entry) IsPrompt() bool { return e.Type == MessageEntry && e.Kind == PromptKind }

// The kinds of a [MessageEntry].
const (
	PromptKind   = "prompt"   // the user's message that began a turn
	CutOffKind   = "cut_off"  // a reply that reached the output limit
	ReminderKind = "reminder" // kcode's note on work that the model left open when it answered
)

// HasRole reports whether e is a message with that role.
func (e Entry) HasRole(role model.Role) bool { return e.Type == MessageEntry && e.Message.Role == role }

// CallRecord is what a front end needs to show a finished call.
type CallRecord struct {
	// Tool is the name that users see.
	Tool       string `json:"tool"`
	Diff       string `json:"diff,omitempty"`
	Denied     bool   `json:"denied,omitempty"`
	DurationMS int64  `json:"duration_ms,omitempty"`
	// ExitCode is that of a shell command.
	ExitCode int `json:"exit_code,omitempty"`
	// Changed holds the paths of the first 200 files that the call is known to have changed.
	Changed []string `json:"changed,omitempty"`
	// Calls holds the first 200 that this one made, as a subagent or a script does.
	Calls []CallRecord `json:"calls,omitempty"`

	// The rest is set where no message holds it: for a command that the user typed, and, shortened, in Calls.
	Args    json.RawMessage `json:"args,omitempty"`
	Text    string          `json:"text,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
}

// NoteSource is the Source of kcode's own messages.
const NoteSource = "kcode"

// Note marks text as kcode's own, in a message that has the user's role.
func Note(text string) string { return "<kcode>" + text + "</kcode>" }
