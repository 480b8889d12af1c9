// Package control is the protocol between a project's kcode processes, and its client. A client sends one request
// to a host's socket, and gets any number of progress replies and then one answer.
package control

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"kcode.invalid/kcode.git/core/project"
)

// Version is the protocol's. A host refuses the requests of a newer one.
const Version = 1

// AnswerTimeout is how long a host has for an answer that takes no work. One that was suspended gives none.
const AnswerTimeout = 5 * time.Second

// What a host can be asked.
const (
	OpStatus    = "status"
	OpTrigger   = "trigger"
	OpJob       = "job"
	OpReconnect = "reconnect"
	OpStop      = "stop"
)

// Request is an Op, with the one field that it needs.
type Request struct {
	Version int    `json:"version"`
	Op      string `json:"op"`
	// Full asks for a status with the hooks' history.
	Full    bool     `json:"full,omitempty"`
	Trigger *Trigger `json:"trigger,omitempty"`
	Job     *Job     `json:"job,omitempty"`
	// Server is the MCP server to reconnect to.
	Server string `json:"server,omitempty"`
}

// Reply is a job's progress, or else the one answer to a request.
type Reply struct {
	Progress *Progress `json:"progress,omitempty"`
	Error    string    `json:"error,omitempty"`
	// Again says that nothing was done, and that another host or a later attempt may succeed.
	Again   bool    `json:"again,omitempty"`
	Outcome Outcome `json:"outcome,omitzero"`
	// Took names the hooks that accepted a trigger.
	Took []string `json:"took,omitempty"`

	// The rest answers [OpStatus].
	Status *Status `json:"status,omitempty"`
	// Sessions holds the open ones' titles, by ID.
	Sessions map[string]string `json:"sessions,omitempty"`
	Triggers []string          `json:"triggers,omitempty"`
	// Used is when a person last did something there. It is zero for a host that nobody sits at.
	Used time.Time `json:"used,omitzero"`
}

// Status describes a host. Hooks is in the form that package automation shows.
type Status struct {
	PID     int             `json:"pid"`
	Daemon  bool            `json:"daemon"`
	Ready   bool            `json:"ready"`
	Started time.Time       `json:"started"`
	Hooks   json.RawMessage `json:"hooks,omitempty"`
}

// Name is how messages refer to the host.
func (s Status) Name() string {
	if s.Daemon {
		return fmt.Sprintf("the daemon (pid %d)", s.PID)
	}
	return fmt.Sprintf("the interactive kcode (pid %d)", s.PID)
}

// Trigger is that of package automation.
type Trigger struct {
	Name    string `json:"name"`
	Text    string `json:"text,omitempty"`
	Session string `json:"session,omitempty"`
}

const maxTriggerText = 256 << 10

// Check refuses a trigger that is too large.
func (t Trigger) Check() error {
	if len(t.Text) > maxTriggerText {
		return fmt.Errorf("the trigger's text is over the limit of %d KiB; save it to a file and name that", maxTriggerText>>10)
	}
	return nil
}

// Job is what a session is given. It can be sent to the process that has the session.
type Job struct {
	Target Target `json:"target"`
	Source string `json:"source"`
	Text   string `json:"text"`
	// Command says that Text is a slash command, and Note that it is to be injected.
	Command   bool     `json:"command,omitempty"`
	Note      bool     `json:"note,omitempty"`
	Typed     string   `json:"typed,omitempty"`
	Context   []string `json:"context,omitempty"`
	Allow     []string `json:"allow,omitempty"`
	MaxRounds int      `json:"max_rounds,omitempty"`
	MaxCost   float64  `json:"max_cost,omitempty"`
}

// Target picks a session. The zero value is the active one.
type Target struct {
	ID    string `json:"id,omitempty"`
	Title string `json:"title,omitempty"`
	New   bool   `json:"new,omitempty"`
	// Worktree is one whose session is about to open in this process. Parent is set if that is a subagent's.
	Worktree, Parent string `json:"-"`
}

// Outcome is what a job came to.
type Outcome struct {
	Session string `json:"session,omitempty"`
	// Text is the model's reply, and Output a command's.
	Text   string `json:"text,omitempty"`
	Output string `json:"output,omitempty"`
	// Denied counts the refused calls, and Denial describes the first.
	Denied int    `json:"denied,omitempty"`
	Denial string `json:"denial,omitempty"`
}

// Progress says that a job has got its Session, or else that it writes a file.
type Progress struct {
	Session string `json:"session,omitempty"`
	// Path starts from the project's root. With no Stamp it is about to be written, or with Moved renamed.
	Path  string `json:"path,omitempty"`
	Moved bool   `json:"moved,omitempty"`
	// Stamp describes the file as the call has left it.
	Stamp string `json:"stamp,omitempty"`
}

// Sockets returns where a project's hosts listen. The names are short, as a socket's whole path must be.
func Sockets(p *project.Project) (dir, prefix string) {
	key := p.Key()
	return filepath.Join(p.Home, "run"), key[len(key)-16:]
}
