package logstore

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/rawjson"
)

// Log is one open session. It is not safe for concurrent use.
type Log struct {
	store    Store
	id, path string
	tree     *tree
	writer   writer
	// begun is false until there is more to store than settings, and no file exists until then.
	begun  bool
	damage damage
	// titleClaim keeps others from taking a title that is not on disk yet.
	titleClaim writer
}

// Create begins a log for a session that works in the folder root. Nothing is stored until it has a message.
func (s Store) Create(root string) *Log {
	l := s.log(nextID(""))
	header := sessionlog.Entry{Type: sessionlog.HeaderEntry, ID: l.id, Time: now(), Version: formatVersion, Text: root}
	if root != s.root {
		header.Source = s.root
	}
	_ = l.put(header) // it holds nothing that JSON cannot
	return l
}

// Open reads the log with a whole ID, and becomes its only writer. It fails with [sessionlog.ErrInUse] while
// another process is that. A session that was left behind when the project moved is moved here.
func (s Store) Open(id string) (*Log, error) {
	holder := s.holder(id)
	if holder != s {
		if err := s.adopt(holder, id); err != nil {
			return nil, err
		}
	}
	l := s.log(id)
	if err := l.lock(); err != nil {
		return nil, err
	}
	err := l.read()
	if err == nil && holder != s {
		_, err = l.Append(sessionlog.Entry{Type: sessionlog.SettingEntry, Kind: projectSetting, Text: s.root})
	}
	if err != nil {
		return nil, errors.Join(err, l.writer.Close())
	}
	return l, nil
}

func (l *Log) lock() error {
	err := l.writer.Lock()
	if errors.Is(err, sessionlog.ErrInUse) {
		return fmt.Errorf("session %s is %w; leave it there first, or go on from a copy with --fork", l.id, err)
	}
	return err
}

// Peek reads the log with a whole ID, which another process may be writing. Nothing may be appended to it.
func (s Store) Peek(id string) (*Log, error) {
	l := s.holder(id).log(id)
	return l, l.read()
}

func (s Store) log(id string) *Log {
	path := s.path(id)
	return &Log{store: s, id: id, path: path, tree: newTree(), writer: s.medium.writer(path)}
}

func (l *Log) read() (err error) {
	if l.tree, l.damage, err = readTree(l.store.medium, l.path); err != nil {
		return err
	}
	l.begun = true
	if !l.damage.torn {
		return nil
	}
	// The mark reaches the file with the next entry, so that reading a session changes nothing.
	last := l.tree.last()
	return l.put(sessionlog.Entry{Type: sessionlog.RepairEntry, Kind: repairTorn, ID: nextID(last), Parent: last, Time: now()})
}

// ID returns the session's ULID.
func (l *Log) ID() string { return l.id }

// Path returns the file's name.
func (l *Log) Path() string { return l.path }

// Begun reports whether the log holds more than its header and settings.
func (l *Log) Begun() bool { return l.begun }

// Damage names the lines that could not be read, or returns nil.
func (l *Log) Damage() error { return l.damage.report(l.path) }

// Append adds e, after its Parent or else after the last entry. It returns an ID whenever the entry
// joined the conversation: if the disk refused it, it is written with the next one.
func (l *Log) Append(e sessionlog.Entry) (id string, err error) {
	e.ID, e.Time = nextID(l.tree.last()), now()
	if e.Parent == "" {
		e.Parent = l.tree.last()
	}
	if err := l.put(e); err != nil {
		return "", err
	}
	l.begun = l.begun || e.Type != sessionlog.SettingEntry
	return e.ID, l.flush()
}

func (l *Log) put(e sessionlog.Entry) error {
	line, err := encode(e)
	if err != nil {
		return err
	}
	l.tree.add(e)
	l.writer.Append(line)
	return nil
}

// encode uses no escapes for HTML. With them, a call's arguments would be other bytes after a resume.
func encode(e sessionlog.Entry) ([]byte, error) {
	var long rawjson.Long
	e.Text = long.Hold(e.Text)
	if e.Message != nil {
		message := *e.Message
		message.Blocks = slices.Clone(message.Blocks)
		for i, b := range message.Blocks {
			message.Blocks[i].Text = long.Hold(b.Text)
		}
		e.Message = &message
	}
	return long.Append(nil, e)
}

func (l *Log) flush() error {
	if !l.begun {
		return nil
	}
	if err := l.writer.Flush(); err != nil {
		return fmt.Errorf("cannot save the session: %w; make room or mend that, and it is saved whole with its next entry", err)
	}
	l.releaseTitle()
	return nil
}

// CopyFrom fills a new log with another's conversation and settings, but for the title.
func (l *Log) CopyFrom(original *Log) error {
	for _, e := range original.Conversation() {
		if e.Type == sessionlog.HeaderEntry || e.Type == sessionlog.SettingEntry || e.Type == sessionlog.QueuedEntry {
			continue
		}
		e.Parent = l.tree.last()
		l.begun = true
		if err := l.put(e); err != nil {
			return err
		}
	}
	for _, kind := range []string{"model", "effort", "style"} {
		value, ok := original.Setting(kind)
		if !ok {
			continue
		}
		if _, err := l.Append(sessionlog.Entry{Type: sessionlog.SettingEntry, Kind: kind, Text: value}); err != nil {
			return err
		}
	}
	return l.flush()
}

// Sync waits until what was appended would outlast a power cut.
func (l *Log) Sync() error { return l.writer.Sync() }

// Close writes what the disk refused earlier, and frees the log for another writer.
func (l *Log) Close() error { return errors.Join(l.flush(), l.Abandon()) }

// Abandon frees the log for another writer, and writes nothing more.
func (l *Log) Abandon() error {
	l.releaseTitle()
	return l.writer.Close()
}

// Header returns the first entry. It is false for a log whose first line was lost.
func (l *Log) Header() (sessionlog.Entry, bool) {
	if len(l.tree.entries) == 0 || l.tree.entries[0].Type != sessionlog.HeaderEntry {
		return sessionlog.Entry{}, false
	}
	return l.tree.entries[0], true
}

// Conversation returns the entries from the header to the last one, without other branches.
func (l *Log) Conversation() []sessionlog.Entry { return l.tree.branch() }

// Entry returns an entry of any branch.
func (l *Log) Entry(id string) (sessionlog.Entry, bool) {
	if at, ok := l.tree.index[id]; ok {
		return l.tree.entries[at], true
	}
	return sessionlog.Entry{}, false
}

// Custom returns the custom entries of one kind, from every branch, oldest first.
func (l *Log) Custom(kind string) []sessionlog.Entry {
	var found []sessionlog.Entry
	for _, e := range l.tree.entries {
		if e.Type == sessionlog.CustomEntry && e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}

// LastMessage returns the message that ends the conversation.
func (l *Log) LastMessage() (sessionlog.Entry, bool) {
	for _, at := range slices.Backward(l.tree.path) {
		if e := l.tree.entries[at]; e.Type == sessionlog.MessageEntry {
			return e, true
		}
	}
	return sessionlog.Entry{}, false
}

// Setting returns the last value that a [sessionlog.SettingEntry] of that kind gave.
func (l *Log) Setting(kind string) (string, bool) {
	value, ok := l.tree.settings[kind]
	return value, ok
}

// Title returns the one that was given, else the start of the first prompt.
func (l *Log) Title() string {
	if title := l.tree.settings["title"]; title != "" {
		return title
	}
	if first := slices.IndexFunc(l.tree.entries, sessionlog.Entry.IsPrompt); first >= 0 {
		return sessionlog.TitleFrom(l.tree.entries[first].Text)
	}
	return ""
}

// Queued returns the messages that wait for the next round. The slice is valid until the next append.
func (l *Log) Queued() []sessionlog.Entry { return l.tree.queued }

// Usage returns all that the session has spent, on every branch.
func (l *Log) Usage() model.Usage { return l.tree.usage }

// CostlessModels returns the models whose replies are stored as if they had cost nothing.
func (l *Log) CostlessModels() []string { return slices.Clone(l.tree.costless) }

// ReadHashes returns the sum of the conversation's [sessionlog.Entry.Seen].
func (l *Log) ReadHashes() map[string]string {
	hashes := map[string]string{}
	for _, at := range l.tree.path {
		maps.Copy(hashes, l.tree.entries[at].Seen)
	}
	return hashes
}

func now() time.Time { return time.Now().Truncate(time.Millisecond) }

// nextID returns a ULID above last, even if the clock was set back.
func nextID(last string) string {
	id := ulid.Make()
	if previous, err := ulid.Parse(last); err == nil && id.Compare(previous) <= 0 {
		_ = id.SetTime(previous.Time() + 1) // fails only past the year 10000
	}
	return id.String()
}
