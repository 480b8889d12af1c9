package core

import (
	"encoding/json"
	"time"

	"kcode.invalid/kcode.git/core/model"
)

// EntryType says what an [Entry] records.
type EntryType string

// The types of entry, each with the fields that it uses. A reader skips the types that it does not know.
const (
	// HeaderEntry is the first line: Version, and Text for the project's root or the session's worktree. Its ID is the session's.
	HeaderEntry EntryType = "header"
	// MessageEntry is a step of the conversation: Message. A user's also has Text, as typed, and Source,
	// with Kind "prompt" if it began a turn. The model's has Usage. A result, and a command that the user typed, has Call.
	MessageEntry EntryType = "message"
	// PartialEntry is the Text of a reply that was cut short. The model does not see it again.
	PartialEntry EntryType = "partial"
	// SettingEntry sets the "model", "effort", "style" or "title" named in Kind to Text, on every branch.
	SettingEntry EntryType = "setting"
	// CompactionEntry replaces all before it, but for the entries in Refs, with the summary in Text.
	CompactionEntry EntryType = "compaction"
	// CustomEntry is an extension's own: Kind and Data. The model does not see it.
	CustomEntry EntryType = "custom"

	// branchEntry only moves the end of the conversation to its Parent.
	branchEntry EntryType = "branch"
	// queuedEntry is a message that waits for the next round, until a later entry has it in Refs.
	queuedEntry    EntryType = "queued"
	withdrawnEntry EntryType = "withdrawn"
	// repairEntry keeps the "thinking" or "images" (Kind) before it from the model, or marks the line
	// before it as "torn".
	repairEntry EntryType = "repair"
	// usageEntry is spending outside the conversation, such as a subagent's.
	usageEntry EntryType = "usage"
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
	// Seen, in a message, maps each file that the model has read or written since the last message to
	// the SHA-256 of its content.
	Seen map[string]string `json:"seen,omitempty"`
}

// IsPrompt reports whether e is the user message that began a turn.
func (e Entry) IsPrompt() bool { return e.Type == MessageEntry && e.Kind == promptKind }

const promptKind = "prompt"

func (e Entry) hasRole(role model.Role) bool { return e.Type == MessageEntry && e.Message.Role == role }
