// Package keymap turns key presses into actions, as the settings under [keymap] say.
package keymap

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/support/key"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Key is a key press and what it means.
type Key struct {
	Chord key.Chord
	// Action is what the key does. Answer and InTurn are what it does instead in a dialog and during a turn,
	// where that applies. Each may be empty.
	Action, Answer, InTurn Action
	// Text is what the key types.
	Text string
}

// Map binds chords to actions.
type Map struct {
	chords                   map[Action][]key.Chord
	actions, answers, inTurn map[key.Chord]Action
}

// New makes a map from settings, and describes each problem in them. A setting that cannot be read leaves
// its action's default. Of two actions with one chord, a changed one wins over a default, then the first.
func New(settings map[string]any) (*Map, []string) {
	m := &Map{
		chords:  map[Action][]key.Chord{},
		actions: map[key.Chord]Action{},
		answers: map[key.Chord]Action{},
		inTurn:  map[key.Chord]Action{},
	}
	actions := Actions()
	problems := unknown(settings, actions)
	var changed, unchanged []Info
	for _, info := range actions {
		defaults, _ := parseSetting(strings.Fields(info.Default), info.Group) // a test reads them all
		chords := defaults
		if value, ok := settings[string(info.Action)]; ok {
			var err error
			if chords, err = parseSetting(value, info.Group); err != nil {
				problems = append(problems, fmt.Sprintf("keymap.%s: %v", info.Action, err))
				chords = defaults
			}
		}
		m.chords[info.Action] = chords
		if slices.Equal(chords, defaults) {
			unchanged = append(unchanged, info)
		} else {
			changed = append(changed, info)
		}
	}
	for _, info := range append(changed, unchanged...) {
		problems = append(problems, m.bind(info)...)
	}
	return m, problems
}

func (m *Map) bind(info Info) (conflicts []string) {
	table := m.actions
	switch info.Group {
	case Dialogs:
		table = m.answers
	case Turn:
		table = m.inTurn
	}
	m.chords[info.Action] = slices.DeleteFunc(m.chords[info.Action], func(chord key.Chord) (lost bool) {
		var winner Action
		for _, press := range chord.Presses() {
			if other, taken := table[press]; taken && other != info.Action {
				winner = other
			} else {
				table[press] = info.Action
			}
		}
		if winner != "" && !info.Action.yields() {
			const format = "keymap conflict: %s is bound to both %s and %s; %[2]s keeps it. Give %[3]s another chord, or false"
			conflicts = append(conflicts, fmt.Sprintf(format, chord.Label(), winner, info.Action))
		}
		return winner != ""
	})
	return conflicts
}

func unknown(settings map[string]any, actions []Info) (problems []string) {
	var known []string
	for _, info := range actions {
		known = append(known, string(info.Action))
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(known, name) {
			problems = append(problems, "unknown key keymap."+name+suggest.Hint(name, known))
		}
	}
	return problems
}

func parseSetting(value any, group string) ([]key.Chord, error) {
	var texts []string
	switch v := value.(type) {
	case string:
		if v != "false" { // as an environment variable spells it
			texts = []string{v}
		}
	case []string:
		texts = v
	case []any:
		for _, item := range v {
			texts = append(texts, fmt.Sprint(item))
		}
	default:
		if value != false {
			return nil, fmt.Errorf(`%v is no chord; write one such as "Ctrl+T", a list of them, or false`, value)
		}
	}
	var chords []key.Chord
	for _, text := range texts {
		chord, err := key.Parse(text)
		if err != nil {
			return nil, err
		}
		if chord.Types() && group != Dialogs {
			return nil, fmt.Errorf("%q could no longer be typed; add Ctrl, Alt or Cmd", text)
		}
		chords = append(chords, chord)
	}
	return chords, nil
}

// Resolve says what a key press means.
func (m *Map) Resolve(msg tea.KeyPressMsg) Key {
	chord := ChordOf(msg)
	press := Key{Chord: chord, Action: m.actions[chord], Answer: m.answers[chord], InTurn: m.inTurn[chord], Text: msg.Text}
	if press.Answer == "" && chord.Types() { // Y answers as y does
		press.Answer = m.answers[key.Chord{Key: chord.Key}]
	}
	return press
}

// Label returns an action's first chord as a hint shows it, or "" if it has none.
func (m *Map) Label(a Action) string {
	if len(m.chords[a]) == 0 {
		return ""
	}
	return m.chords[a][0].Label()
}

// Labels returns all of an action's chords.
func (m *Map) Labels(a Action) (labels []string) {
	for _, chord := range m.chords[a] {
		labels = append(labels, chord.Label())
	}
	return labels
}

// Action returns what a chord does outside dialogs, or "".
func (m *Map) Action(c key.Chord) Action { return m.actions[c] }
