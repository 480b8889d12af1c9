// Package pluginui runs what extensions add to the interface: keybindings, key watchers, bars and renderers.
// None of their functions is called while drawing, so a slow plugin cannot freeze the screen: a frame shows
// their last answers.
package pluginui

import (
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/key"
	"kcode.invalid/kcode.git/tui/internal/keymap"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

type watcher = func(ctx context.Context, chord string) (bool, error)

// Keys is the plugins' keybindings and key watchers.
type Keys struct {
	Bindings []Binding
	// Timeout is how long a key waits for the watchers.
	Timeout time.Duration

	loop     *loop.Loop
	host     *core.Host
	keymap   *keymap.Map
	watchers []watcher
	// held is the input that waits behind a key which the watchers are looking at.
	held     []input
	watching bool
	// reported holds the conflicts that have been shown.
	reported map[message.Note]bool
}

// Binding is a plugin's keybinding that has got its chord.
type Binding struct {
	core.Keybinding
	Key   key.Chord
	Owner string
}

// Run returns the message that runs the binding.
func (b Binding) Run() message.RunKey {
	return message.RunKey{Label: b.Owner + " " + b.Key.Label(), Binding: b.Keybinding}
}

// Input is a key or a paste that no watcher has taken.
type Input struct{ Msg tea.Msg }

type (
	input struct {
		msg    tea.Msg
		secret bool
	}
	// watched is the watchers' verdict on a key.
	watched struct {
		key   tea.KeyPressMsg
		taken bool
	}
)

// NewKeys reads the mounted extensions.
func NewKeys(l *loop.Loop, host *core.Host, keys *keymap.Map) *Keys {
	k := &Keys{Timeout: 250 * time.Millisecond, loop: l, host: host, keymap: keys, reported: map[message.Note]bool{}}
	k.read()
	return k
}

// Update handles a message.
func (k *Keys) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Event:
		if msg.Kind == event.Mounted {
			k.read()
		}
	case watched:
		k.watching = false
		if !msg.taken {
			k.loop.Send(Input{msg.key})
		}
		k.next()
	case proceed:
		k.next()
	}
}

func (k *Keys) read() {
	k.Bindings, k.watchers = nil, nil
	for _, ext := range k.host.Extensions() {
		for _, binding := range ext.Display.Keys {
			note := message.Note{Color: styled.Warning, From: ext.Name, Text: k.bind(ext.Name, binding)}
			if note.Text != "" && !k.reported[note] {
				k.reported[note] = true
				k.loop.Send(note)
			}
		}
		if ext.Display.Key != nil {
			k.watchers = append(k.watchers, ext.Display.Key)
		}
	}
}

// bind gives a plugin its chord, even a built-in one but for quit, and describes any conflict.
func (k *Keys) bind(owner string, binding core.Keybinding) (problem string) {
	chord, err := key.Parse(binding.Chord)
	if err != nil {
		return err.Error()
	}
	if i := slices.IndexFunc(k.Bindings, func(b Binding) bool { return b.Key == chord }); i >= 0 {
		return fmt.Sprintf("keymap conflict: %s stays with %s", chord.Label(), k.Bindings[i].Owner)
	}
	action := k.keymap.Action(chord)
	if action == keymap.Quit {
		return fmt.Sprintf("keymap conflict: %s quits, and a plugin cannot take it", chord.Label())
	}
	k.Bindings = append(k.Bindings, Binding{binding, chord, owner})
	if action != "" {
		return fmt.Sprintf("keymap conflict: it takes %s from %s; give that another chord under [keymap]", chord.Label(), action)
	}
	return ""
}

// Key runs the binding of a key, and reports whether there is one.
func (k *Keys) Key(press keymap.Key) bool {
	i := slices.IndexFunc(k.Bindings, func(b Binding) bool { return slices.Contains(b.Key.Presses(), press.Chord) })
	if i >= 0 {
		k.loop.Send(k.Bindings[i].Run())
	}
	return i >= 0
}

// Watch shows a key to the watchers, unless it is secret. Keys and pastes come back as [Input] in their order.
func (k *Keys) Watch(msg tea.Msg, secret bool) {
	k.held = append(k.held, input{msg, secret})
	k.next()
}

// Pending reports whether input is waiting for the watchers.
func (k *Keys) Pending() bool { return k.watching || len(k.held) > 0 }

// proceed moves on to the next input. It is posted, not sent, so that all that the last one led to comes first.
type proceed struct{}

func (k *Keys) next() {
	if len(k.held) == 0 || k.watching {
		return
	}
	next := k.held[0]
	k.held = k.held[1:]
	press, isKey := next.msg.(tea.KeyPressMsg)
	if !isKey || next.secret || len(k.watchers) == 0 {
		k.loop.Send(Input{next.msg})
		if len(k.held) > 0 {
			k.loop.Post(proceed{})
		}
		return
	}
	k.watching = true
	watchers, timeout := k.watchers, k.Timeout
	k.loop.Do(func() tea.Msg {
		return watched{press, askWatchers(k.loop.Context(), watchers, keymap.ChordOf(press).String(), timeout)}
	})
}

func askWatchers(ctx context.Context, watchers []watcher, chord string, timeout time.Duration) (taken bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	verdict := make(chan bool, 1)
	go func() {
		// The deadline is not passed on: ending a call can cost a plugin its state, and it may only be busy.
		verdict <- slices.ContainsFunc(watchers, func(watch watcher) bool {
			taken, err := watch(context.WithoutCancel(ctx), chord)
			return taken && err == nil
		})
	}()
	select {
	case taken := <-verdict:
		return taken
	case <-ctx.Done():
		return false
	}
}
