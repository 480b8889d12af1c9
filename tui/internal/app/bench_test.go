package app

import (
	"fmt"
	"testing"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tui/internal/golden"
	"kcode.invalid/kcode.git/tui/internal/message"
)

// long returns an interface that shows a conversation of so many messages.
func long(t testing.TB, messages int) *screen {
	s := start(t)
	entries := make([]sessionlog.Entry, messages)
	for i := range entries {
		m := model.Text(model.User, fmt.Sprintf("Question %05d", i))
		if i%2 == 1 {
			m = model.Text(model.Assistant, "An **answer** with `code`:\n\n```go\nfunc f() int { return 1 }\n```\n\n- one\n- two")
		}
		entries[i] = sessionlog.Entry{Type: sessionlog.MessageEntry, Message: &m}
	}
	s.width, s.height = 120, 40
	s.tabs.Active.Feed.Load(entries)
	s.View()
	return s
}

// keystroke types a letter or deletes it, and draws the frame.
func keystroke(s *screen) func() {
	keys, n := golden.Keys("a<backspace>"), 0
	return func() {
		s.Update(keys[n%2])
		s.View()
		n++
	}
}

// token streams one word of a reply with 40 words to a paragraph, and draws the frame.
func token(s *screen) func() {
	n := 0
	return func() {
		text := "word "
		n++
		if n%40 == 0 {
			text = "end.\n\n"
		}
		s.Update(message.Event{Event: event.Event{Kind: event.MessageDelta, Session: s.tabs.Active.Session.ID(), Data: event.MessageDeltaData{Text: text}}})
		s.View()
	}
}

func benchmark(b *testing.B, work func(*screen) func()) {
	for _, messages := range []int{100, 10_000} {
		b.Run(fmt.Sprint("messages=", messages), func(b *testing.B) {
			once := work(long(b, messages))
			b.ReportAllocs()
			for b.Loop() {
				once()
			}
		})
	}
}

func BenchmarkKeystroke(b *testing.B) { benchmark(b, keystroke) }
func BenchmarkToken(b *testing.B)     { benchmark(b, token) }

func TestAFrameAllocatesNoMoreInALongSession(t *testing.T) {
	for name, work := range map[string]func(*screen) func(){"keystroke": keystroke, "token": token} {
		if short, long := testing.AllocsPerRun(100, work(long(t, 100))), testing.AllocsPerRun(100, work(long(t, 10_000))); long > short*1.2 {
			t.Errorf("a %s allocates %v times in a long session, and %v times in a short one", name, long, short)
		}
	}
}
