// Package notice gets the user's attention: with a toast above the draft, the list of notifications, and the bell.
package notice

import (
	"cmp"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
)

const (
	maxListed = 200
	toastTime = 3 * time.Second
	// alertGap is the least time between two bells.
	alertGap = 2 * time.Second
)

// Notices is the toast and the list.
type Notices struct {
	loop *loop.Loop
	host *core.Host
	keys *keymap.Map

	list  []item
	shown string // the session
	toast string
	// toasts counts them, so that the end of one does not take away the next.
	toasts           int
	unfocused        bool
	lastKey, alerted time.Time
}

type item struct {
	message.Notify
	at time.Time
}

// toastEnded says that the time of the toast with this number is up.
type toastEnded int

// New returns an empty list.
func New(l *loop.Loop, host *core.Host, keys *keymap.Map) *Notices {
	return &Notices{loop: l, host: host, keys: keys}
}

// Update handles a message.
func (n *Notices) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Toast:
		n.showToast(msg)
	case toastEnded:
		if int(msg) == n.toasts {
			n.toast = ""
		}
	case message.Notify:
		n.list = append(n.list[max(len(n.list)-maxListed+1, 0):], item{msg, time.Now()})
		if !msg.Seen {
			n.showToast(message.Toast{Text: plain.Clip(msg.Title, 24) + ": " + msg.Text})
		}
	case message.Alert:
		n.alert(msg)
	case message.Shown:
		n.shown = msg.Session
		for i := range n.list {
			n.list[i].Seen = n.list[i].Seen || n.list[i].Session == msg.Session
		}
	case message.Closed:
		for i := range n.list {
			if n.list[i].Session == msg.Session {
				n.list[i].Session = ""
			}
		}
	case tea.KeyPressMsg, tea.PasteMsg:
		n.lastKey = time.Now()
	case tea.FocusMsg:
		n.unfocused = false
	case tea.BlurMsg:
		n.unfocused = true
	}
}

func (n *Notices) showToast(toast message.Toast) {
	n.toast = plain.Clip(toast.Text, 200)
	n.toasts++
	n.loop.After(cmp.Or(toast.For, toastTime), toastEnded(n.toasts))
}

// Toast returns the short message that is shown now, or "".
func (n *Notices) Toast() string { return n.toast }

// Unread counts the notifications that have not been seen.
func (n *Notices) Unread() (count int) {
	for _, item := range n.list {
		if !item.Seen {
			count++
		}
	}
	return count
}

// alert calls the user back to the terminal. Not every terminal says when it loses the focus, so a keyboard
// that has rested counts too.
func (n *Notices) alert(alert message.Alert) {
	settings := n.host.Config().SessionPresenter
	rested := time.Since(n.lastKey) >= time.Duration(settings.NotifyAfterSeconds)*time.Second
	away := n.unfocused || rested && !alert.IfUnfocused
	if !away || settings.Notify == "off" || time.Since(n.alerted) < alertGap {
		return
	}
	n.alerted = time.Now()
	if settings.Notify != "bell" {
		n.loop.Do(tea.Raw(ansi.Notify("kcode: " + plain.Clip(alert.Text, 200))))
	}
	if settings.Notify != "desktop" {
		n.loop.Do(tea.Raw("\a"))
	}
}

// Open lists the notifications, the newest first. Choosing one goes to its session, or else shows all of its text.
func (n *Notices) Open() {
	if len(n.list) == 0 {
		n.showToast(message.Toast{Text: "No notifications"})
		return
	}
	var items []core.Item
	var chosen []tea.Msg
	for i, item := range slices.Backward(n.list) {
		n.list[i].Seen = true
		items = append(items, core.Item{Label: item.at.Format("15:04 ") + item.Text, Detail: item.Title})
		if item.Session != "" && item.Session != n.shown {
			chosen = append(chosen, message.Show{Session: item.Session})
			continue
		}
		pager := &dialog.Choice{Frame: dialog.Frame{Keys: n.keys, Title: "Notification", Message: item.Text}}
		chosen = append(chosen, message.Open{Dialog: pager})
	}
	n.loop.Send(message.Open{Dialog: dialog.NewPicker(dialog.Frame{Keys: n.keys, Title: "Notifications"}, items, 0), Chosen: chosen})
}
