package logstore

import (
	"encoding/json"
	"fmt"
	"slices"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/record"
)

const formatVersion = 1

// tree is a session's entries in file order, and what follows from them.
type tree struct {
	window  knownWindow
	entries []sessionlog.Entry
	index   map[string]int
	// path holds the indexes of the entries from the header to the last one.
	path     []int
	settings map[string]string
	queued   []sessionlog.Entry
	usage    model.Usage
	// costless holds the models of the replies that used tokens, and have neither a cost nor the mark that it is unknown.
	costless []string
}

func newTree() *tree { return &tree{index: map[string]int{}, settings: map[string]string{}} }

// add takes the next entry of the file. One whose parent was lost goes on from the entry before it.
func (t *tree) add(e sessionlog.Entry) {
	if parent, ok := t.index[e.Parent]; !ok {
		e.Parent = t.last()
	} else if parent != len(t.entries)-1 {
		t.path = t.pathTo(parent)
	}
	t.index[e.ID] = len(t.entries)
	t.path = append(t.path, len(t.entries))
	t.entries = append(t.entries, e)
	switch e.Type {
	case sessionlog.SettingEntry:
		t.settings[e.Kind] = e.Text
	case sessionlog.QueuedEntry:
		t.queued = append(t.queued, e)
	case sessionlog.MessageEntry, sessionlog.WithdrawnEntry:
		t.queued = slices.DeleteFunc(t.queued, func(q sessionlog.Entry) bool { return slices.Contains(e.Refs, q.ID) })
	}
	if e.Usage != nil {
		t.addUsage(*e.Usage, e.Message)
	}
}

// addUsage takes the reply that the usage is for, or nil.
func (t *tree) addUsage(u model.Usage, reply *model.Message) {
	t.usage = t.usage.Add(u)
	if reply != nil && u.Total() > 0 && u.Cost == 0 && !u.Unpriced && !slices.Contains(t.costless, reply.Model) {
		t.costless = append(t.costless, reply.Model)
	}
}

func (t *tree) last() string {
	if len(t.entries) == 0 {
		return ""
	}
	return t.entries[len(t.entries)-1].ID
}

func (t *tree) pathTo(end int) []int {
	if at, found := slices.BinarySearch(t.path, end); found {
		return t.path[:at+1]
	}
	var path []int
	for i, ok := end, true; ok; i, ok = t.index[t.entries[i].Parent] {
		path = append(path, i)
	}
	slices.Reverse(path)
	return path
}

// branch returns the conversation.
func (t *tree) branch() []sessionlog.Entry {
	entries := make([]sessionlog.Entry, len(t.path))
	for i, at := range t.path {
		entries[i] = t.entries[at]
	}
	return entries
}

// damage is the lines of a log that could not be read.
type damage struct {
	lines []int
	// torn says that the last line is among them.
	torn bool
}

// readTree keeps every whole entry of the file.
func readTree(from medium, path string) (*tree, damage, error) {
	t, d, version := newTree(), damage{}, 0
	err := from.scan(path, func(number int, line []byte) bool {
		var e sessionlog.Entry
		err := json.Unmarshal(line, &e)
		version = max(version, e.Version)
		_, repeated := t.index[e.ID]
		if err != nil || repeated || e.ID == "" || e.Message == nil && (e.Type == sessionlog.MessageEntry || e.Type == sessionlog.QueuedEntry) {
			d.lines, d.torn = append(d.lines, number), true
			return true
		}
		if d.torn && e.Type == sessionlog.RepairEntry && e.Kind == repairTorn {
			d.lines = d.lines[:len(d.lines)-1] // reported when it was found
		}
		d.torn = false
		t.add(e)
		return true
	})
	if version > formatVersion {
		return nil, d, record.Newer(path, version, formatVersion)
	}
	return t, d, err
}

func (d damage) report(path string) error {
	if len(d.lines) == 0 {
		return nil
	}
	if len(d.lines) == 1 {
		return fmt.Errorf("%s: line %d is damaged and was skipped; every other entry was kept", path, d.lines[0])
	}
	return fmt.Errorf("%s: %d damaged lines were skipped, the first being %d; every other entry was kept", path, len(d.lines), d.lines[0])
}

// repairTorn is the Kind of a [sessionlog.RepairEntry] that follows a line which a crash cut short.
const repairTorn = "torn"
