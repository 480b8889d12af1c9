package sessionlog

import (
	"errors"
	"time"

	"kcode.invalid/kcode.git/core/internal/jsonl"
)

// ErrNotFound is wrapped when the session asked for does not exist.
var ErrNotFound = errors.New("no such session")

// ErrInUse is wrapped when another process has the session open.
var ErrInUse = jsonl.ErrLocked

// Info describes a stored session.
type Info struct {
	ID string `json:"id"`
	// Title is the one that was given, else the start of the first prompt.
	Title string `json:"title"`
	// Named says that the title was given.
	Named   bool      `json:"named"`
	Prompts int       `json:"prompts"`
	Updated time.Time `json:"updated"`
	Path    string    `json:"path"`
}

// ErrTitleTaken is wrapped when another stored session has the title.
var ErrTitleTaken = errors.New("another session has that title")

// Store is a project's saved sessions. Wherever it takes an ID, a unique start of one will do,
// and failing that a title that was given. An ID is also found after the project has moved.
type Store interface {
	// List returns the sessions, newest first.
	List() ([]Info, error)
	// LeftBehind returns the sessions of the projects that are no longer where they were.
	LeftBehind() []Info
	// Find returns the whole ID of a session.
	Find(id string) (string, error)
	// Titled returns the ID of the newest session that was given this title, in any letter case.
	Titled(title string) (string, error)
	// Latest returns the ID of the session that was written last.
	Latest() (string, error)
	// LatestAtRoot is Latest among the sessions that work in the project's own folder, and not in a worktree.
	LatestAtRoot() (string, error)
	// Read returns a session's conversation, also while another process writes it. If some lines are
	// damaged it returns the whole entries together with an error that names those lines.
	Read(id string) ([]Entry, error)
	// Delete removes a session that no process has open, the logs of its subagents, and what undo kept of it.
	Delete(id string) error
	// UndoDir returns the folder for what undo keeps of a session, which moves and is deleted with it. It need not exist.
	UndoDir(id string) string
}
