package hooks

import (
	"bufio"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/toolname"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// transcript is a session's conversation in a file of Claude Code's format. It grows by what is new each time
// that a hook fires, and is written afresh if the conversation has moved to another branch.
type transcript struct {
	mu   sync.Mutex
	path string
	// written counts the entries that the file covers, and last is the ID of the last of them.
	written int
	last    string
}

// line is one message. Scripts search for `"role":"assistant"`, and for a type at the line's start.
type line struct {
	Type    string `json:"type"`
	Message struct {
		Role    string `json:"role"`
		Model   string `json:"model,omitempty"`
		Content any    `json:"content"`
	} `json:"message"`
	// IsMeta marks a message of the user's that kcode wrote.
	IsMeta    bool   `json:"isMeta,omitempty"`
	UUID      string `json:"uuid"`
	SessionID string `json:"sessionId"`
	Cwd       string `json:"cwd"`
	Timestamp string `json:"timestamp"`
}

// update brings the file in dir up to date, and returns its path. With no session the file is empty.
func (t *transcript) update(dir string, s *core.Session, host *core.Host) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var entries []sessionlog.Entry
	t.path = filepath.Join(dir, "none.jsonl")
	if s != nil {
		entries, t.path = s.Entries(), filepath.Join(dir, s.ID()+".jsonl")
	}
	flags := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if _, err := os.Stat(t.path); err != nil || t.written == 0 || t.written > len(entries) || entries[t.written-1].ID != t.last {
		flags, t.written = flags|os.O_TRUNC, 0
	}
	file, err := os.OpenFile(t.path, flags, 0o600)
	if err != nil {
		return "", err
	}
	fresh := entries[t.written:]
	t.written = 0 // until the file is known to be whole
	if err := errors.Join(writeLines(file, s, fresh, host.Project().UserHome), file.Close()); err != nil {
		return "", err
	}
	if t.written = len(entries); t.written > 0 {
		t.last = entries[t.written-1].ID
	}
	return t.path, nil
}

func (t *transcript) remove() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.path != "" {
		_ = os.Remove(t.path) // otherwise it goes with the engine's folder
	}
}

func writeLines(file *os.File, s *core.Session, entries []sessionlog.Entry, home string) error {
	out := bufio.NewWriter(file)
	for _, entry := range entries {
		if entry.Type != sessionlog.MessageEntry {
			continue
		}
		_, dir := s.Folders()
		l := line{Type: "user", UUID: entry.ID, SessionID: sessionID(s), Cwd: dir, Timestamp: entry.Time.UTC().Format(time.RFC3339Nano)}
		if entry.HasRole(model.User) {
			l.Message.Content, l.IsMeta = cmp.Or(entry.Text, entry.Message.Text()), entry.Source == sessionlog.NoteSource
		} else {
			l.Message.Content = blocksOf(entry.Message, dir, home)
		}
		if entry.HasRole(model.Assistant) {
			l.Type, l.Message.Model = "assistant", entry.Message.Model
		}
		l.Message.Role = l.Type
		text, err := rawjson.Marshal(l)
		if err != nil {
			return err
		}
		_, _ = out.Write(append(text, '\n')) // Flush returns the error
	}
	return out.Flush()
}

// blocksOf leaves out thinking and images.
func blocksOf(message *model.Message, dir, home string) []fields {
	blocks := []fields{}
	for _, block := range message.Blocks {
		switch block.Type {
		case model.TextBlock:
			blocks = append(blocks, textBlocks(block.Text)...)
		case model.CallBlock:
			input := toolname.ClaudeArguments(block.Name, block.Args, dir, home)
			blocks = append(blocks, fields{"type": "tool_use", "id": block.ID, "name": toolname.Claude(block.Name)[0], "input": input})
		case model.ResultBlock:
			blocks = append(blocks, fields{"type": "tool_result", "tool_use_id": block.ID, "content": block.Text, "is_error": block.IsError})
		default:
		}
	}
	return blocks
}
