package app

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
)

const (
	maxNotices = 200
	toastTime  = 3 * time.Second
	// alertGap is the least time between two bells.
	alertGap = 2 * time.Second
)

// notices is the notification list, and the short message above the editor.
type notices struct {
	list  []notice
	toast string
	// toasts counts them, so that the end of one does not take away the next.
	toasts  int
	blurred bool
	alerted time.Time
}

type notice struct {
	at   time.Time
	pane *pane
	text string
	read bool
}

func (n *notices) add(item notice) {
	n.list = append(n.list[max(len(n.list)-maxNotices+1, 0):], item)
}

// markRead marks a pane's notices as seen, or with nil all of them.
func (n *notices) markRead(p *pane) {
	for i := range n.list {
		n.list[i].read = n.list[i].read || p == nil || n.list[i].pane == p
	}
}

func (n *notices) unread() (count int) {
	for _, item := range n.list {
		if !item.read {
			count++
		}
	}
	return count
}

// notify lists something that happened in a session, and points to it if another is shown.
func (m *Model) notify(p *pane, text string) {
	m.notices.add(notice{time.Now(), p, text, p == m.active})
	if p != m.active {
		m.toast(plain.Clip(p.title(), 24) + ": " + text)
	}
}

func (m *Model) toast(text string) { m.toastFor(toastTime, text) }

func (m *Model) toastFor(duration time.Duration, text string) {
	n := &m.notices
	n.toast, n.toasts = plain.Clip(text, 200), n.toasts+1
	number := n.toasts
	m.after(duration, func() {
		if number == n.toasts {
			n.toast = ""
		}
	})
}

func (m *Model) patience() time.Duration {
	return time.Duration(m.host.Config().SessionPresenter.NotifyAfterSeconds) * time.Second
}

// away reports whether the user may be looking elsewhere. Not every terminal says when it loses the focus.
func (m *Model) away() bool { return m.notices.blurred || time.Since(m.lastKey) >= m.patience() }

// alert calls the user back to the terminal.
func (m *Model) alert(text string) {
	how := m.host.Config().SessionPresenter.Notify
	if how == "off" || time.Since(m.notices.alerted) < alertGap {
		return
	}
	m.notices.alerted = time.Now()
	if how != "bell" {
		m.do(tea.Raw(ansi.Notify("kcode: " + plain.Clip(text, 200))))
	}
	if how != "desktop" {
		m.do(tea.Raw("\a"))
	}
}

func (m *Model) openNotices() {
	list := slices.Clone(m.notices.list)
	if len(list) == 0 {
		m.toast("No notifications")
		return
	}
	slices.Reverse(list)
	items := make([]core.Item, len(list))
	for i, n := range list {
		items[i].Label = n.at.Format("15:04 ") + n.text
		if n.pane != nil {
			items[i].Detail = n.pane.title()
		}
	}
	m.notices.markRead(nil)
	m.pick("Notifications", items, func(i int) {
		if n := list[i]; n.pane != m.active && slices.Contains(m.panes, n.pane) {
			m.show(n.pane)
		} else {
			m.openPager("Notification", n.text, nil)
		}
	})
}
