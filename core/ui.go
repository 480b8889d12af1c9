package core

import (
	"context"
	"errors"
	"time"
)

// UI is a front end with a person at it. Its methods block until the person answers or ctx ends, and
// may be called from several goroutines at once. [SessionFrom] tells which session is asking.
type UI interface {
	Approve(ctx context.Context, a Approval) (Verdict, error)
	// Ask returns [ErrCancelled] when the person dismisses the dialog.
	Ask(ctx context.Context, d Dialog) (Answer, error)
}

// ErrCancelled is the answer to a dialog that was dismissed, or that nobody was there to see.
var ErrCancelled = errors.New("cancelled")

// DialogKind says what a [Dialog] asks for.
type DialogKind string

// The kinds of dialog.
const (
	Select  DialogKind = "select"  // one of Items, with fuzzy search
	Confirm DialogKind = "confirm" // yes; no is ErrCancelled
	Line    DialogKind = "input"   // one line
	Secret  DialogKind = "secret"  // one line, not shown
	Editor  DialogKind = "editor"  // many lines
)

// Dialog is a question for the person.
type Dialog struct {
	Kind DialogKind
	// From is who asks, such as "plugin:notes". It is empty for kcode itself.
	From           string
	Title, Message string
	Items          []Item
	// Selected is the item to start on.
	Selected int
	// Text is the text to start from; Placeholder is only a hint.
	Text, Placeholder string
	// Dangerous marks a [Confirm] that lets something run. Like an [Approval], it takes no stray key for a yes.
	Dangerous bool

	// The rest are wishes, which a front end may ignore.

	// Preview returns Markdown about the item of a [Select] that the cursor is on. It may be slow.
	Preview func(index int) string `json:"-"`
	// Multiple lets several items of a [Select] be chosen, and Other lets the person write an answer of their own.
	Multiple, Other bool
	// Optional marks a [Select] that is only an offer: it is dismissed when the person goes on typing.
	Optional bool
	// External opens the text of an [Editor] in the person's own editor.
	External bool
}

// Item is one choice.
type Item struct {
	Label, Detail string
}

// Answer is the chosen item's index, or the text that was entered.
type Answer struct {
	// Index is -1 if no item was chosen, which only [Dialog.Other] allows.
	Index int
	// Indexes holds every chosen item, where the front end knows [Dialog.Multiple].
	Indexes []int
	Text    string
}

// Display is what an extension adds to a terminal interface. Its functions can be slow, so a front
// end calls them off its drawing path. Their text is untrusted.
type Display struct {
	Keys []Keybinding
	// Status holds plain items for the status line, shown in key order.
	Status map[string]string
	// Widgets returns more items for the status line.
	Widgets func(ctx context.Context, width int) ([]string, error)
	// Header and Footer replace the top and the bottom bar, unless they fail or return nothing.
	Header, Footer func(ctx context.Context, width int) ([][]Span, error)
	// Renderers draw transcript blocks by their kind: a custom entry's, or "user", "assistant",
	// "thinking", "tool_call", "tool_result" or "custom". block holds "kind", "text" and the like.
	Renderers map[string]func(ctx context.Context, block map[string]any, width int) ([][]Span, error)
	// Complete proposes completions for the draft text, with the cursor at a byte offset.
	Complete func(ctx context.Context, text string, cursor int) ([]Completion, error)
	// Key sees each key first, as a chord such as "ctrl+a" or "enter", and reports whether it took it.
	Key func(ctx context.Context, chord string) (bool, error)
	// Jobs is the commands that the extension runs. Only kcode's own shell has any.
	Jobs Jobs
}

// Jobs lets a front end watch and control commands. [event.JobStarted] and [event.JobFinished] say when the list
// changes. Only Stop is slow.
//
// It is for kcode's own modules, and may change in any release.
type Jobs interface {
	// List returns the jobs that run and those that ended lately, the oldest first.
	List() []Job
	// Output returns the end of what a job has printed.
	Output(id string) string
	// Stop ends a job and all that it started, and waits.
	Stop(id string) error
	// Background makes a job of each command that a session is waiting for, and reports whether there was one.
	Background(session string) bool
}

// Job is a command that was left running. It is for kcode's own modules, and may change in any release.
type Job struct {
	ID, Command string
	// Session is the ID of the one that started it.
	Session string
	Started time.Time
	Running bool
	// ExitCode is set once Running is false.
	ExitCode int
}

// Keybinding runs a handler on a chord.
type Keybinding struct {
	// Chord is lower case, with modifiers in the order ctrl, alt, shift, super: "ctrl+alt+k".
	Chord       string
	Description string
	Run         func(ctx context.Context, s *Session) (Output, error)
}

// Span is styled text. A colour is a name such as "cyan", or "#rrggbb".
type Span struct {
	Text      string `json:"text"`
	FG        string `json:"fg,omitempty"`
	BG        string `json:"bg,omitempty"`
	Bold      bool   `json:"bold,omitempty"`
	Dim       bool   `json:"dim,omitempty"`
	Italic    bool   `json:"italic,omitempty"`
	Underline bool   `json:"underline,omitempty"`
}

// Completion replaces the bytes From to To of the draft with Value.
type Completion struct {
	Value, Label, Detail string
	From, To             int
}

// SetUI replaces [Options.UI]. It is for kcode's own modules, and may change in any release.
func (h *Host) SetUI(ui UI) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.opts.UI = ui
}

func (h *Host) ui(sc scope) UI {
	if sc.unattended {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.opts.UI
}

// Attended reports whether there is a person to answer questions under ctx.
// It is for kcode's own modules, and may change in any release.
func (h *Host) Attended(ctx context.Context) bool { return h.ui(scopeOf(ctx)) != nil }

// Ask shows a dialog. With nobody to see it, it fails with [ErrCancelled].
// It is for kcode's own modules, and may change in any release.
func (h *Host) Ask(ctx context.Context, d Dialog) (Answer, error) {
	ui := h.ui(scopeOf(ctx))
	if ui == nil {
		return Answer{}, ErrCancelled
	}
	defer scopeOf(ctx).beginAsking()()
	return ui.Ask(ctx, d)
}
