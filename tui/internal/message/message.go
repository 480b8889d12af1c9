// Package message holds what the interface's components say to each other. A component sends one of these
// through the loop and does not know who takes it. A keymap.Action is a message too, and does what its key would.
//
// A message that only one component both sends and takes is declared in that component.
package message

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// From the host.
type (
	// Event is an event of the host. One that opens a session or moves its end comes with that session, and
	// with its conversation as it was then.
	Event struct {
		event.Event
		Opened  *core.Session
		Entries []sessionlog.Entry
	}
	// Reloaded says that the settings have been read, at the start or anew.
	Reloaded struct{}
)

// For the session that is shown.
type (
	// Submit sends a prompt or a command.
	Submit struct {
		Text string
		// Typed is Text with a token for each long paste, if it has any.
		Typed string
	}
	// SetDraft replaces the draft.
	SetDraft struct{ Text string }
	// DraftEdited brings back Text, which an editor has made of the draft Was.
	DraftEdited struct{ Was, Text string }
	// StartDraft puts text at the start of the draft.
	StartDraft struct{ Text string }
	// Mention adds a file to the draft, at the cursor.
	Mention struct{ Path string }
	// Note adds a line to the transcript.
	Note struct {
		Color      styled.Color
		From, Text string
	}
	// Failure shows an error, unless it is nil.
	Failure struct{ Err error }
	// RunKey runs a plugin's keybinding.
	RunKey struct {
		Label   string
		Binding core.Keybinding
	}
)

// About sessions, each named by its ID.
type (
	// Show goes to a session's tab.
	Show struct{ Session string }
	// Shown says that another tab is now the active one.
	Shown struct{ Session string }
	// Closed says that a session's tab is gone.
	Closed struct{ Session string }
	// Interrupt stops a session's work.
	Interrupt struct{ Session string }
)

// For the user's attention.
type (
	// Toast shows a short message above the draft. For is how long, if not the usual time.
	Toast struct {
		Text string
		For  time.Duration
	}
	// Notify adds to the list of notifications. One that is not Seen counts as unread, and is shown as a toast.
	Notify struct {
		Session, Title, Text string
		Seen                 bool
	}
	// Alert rings if the user seems to be away or, with IfUnfocused, only if the terminal has lost the focus.
	Alert struct {
		Text        string
		IfUnfocused bool
	}
)

// For dialogs.
type (
	// Open shows a dialog of the interface's own, over any other.
	Open struct {
		Dialog dialog.Dialog
		// Chosen holds the message that each item sends when it is chosen. A yes sends the first.
		Chosen []tea.Msg
		// Reached holds the message that each item of a picker sends when the cursor comes to it.
		Reached []tea.Msg
		// Ended is sent however the dialog ends, and before any of Chosen.
		Ended tea.Msg
	}
	// Ask puts a question from the host in line.
	Ask struct {
		Dialog dialog.Dialog
		// Session is the one in whose tab it is shown. Without one it is shown in any.
		Session string
		// Summary is for a notification.
		Summary string
		// Secret keeps the keys from plugins.
		Secret bool
		// Optional has it dismissed by typing.
		Optional bool
		// Stops makes Esc interrupt the session too.
		Stops bool
		// Preview, if set, returns Markdown about an item of a picker. It may be slow.
		Preview func(index int) string
		// Reply gets the result, and must have room for it.
		Reply chan<- dialog.Result
	}
	// Withdraw takes a dialog away.
	Withdraw struct{ Dialog dialog.Dialog }
)

// For the history and the desktop.
type (
	// Remember adds to the prompt history.
	Remember struct {
		Text string
		// Unscreened says that no plugin which rewrites prompts has let this text pass.
		Unscreened bool
	}
	// Copy puts text in the clipboard.
	Copy struct{ Text string }
	// Edit opens text in the user's editor. The outcome goes to Reply, which must have room for it, or else to the draft.
	Edit struct {
		Text, Dir string
		Reply     chan<- dialog.Result
	}
)
