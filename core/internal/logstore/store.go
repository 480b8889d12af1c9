package logstore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/sessionlog"
)

const logExt = ".jsonl"

// Store is a [sessionlog.Store] whose logs can also be created and opened for writing.
type Store struct {
	medium medium
	dir    string
	// root is the project's folder. It is empty for a store that no session moves to: one of subagents, or in memory.
	root string
}

// NewStore returns the project's store. It reads nothing yet.
func NewStore(p *project.Project) Store {
	return Store{medium: disk{}, dir: filepath.Join(p.Home, "sessions", p.Key()), root: p.Root}
}

// NewMemoryStore returns an empty store whose logs never reach the disk. Only [Store.UndoDir] does, under dir.
func NewMemoryStore(dir string) Store {
	return Store{medium: &memory{logs: map[string]memoryLog{}, locked: map[string]bool{}}, dir: filepath.Join(dir, "sessions")}
}

// Children is where all the subagents below a session go, so that they are neither listed nor continued.
func (s Store) Children(id string) Store {
	return Store{medium: s.medium, dir: filepath.Join(s.dir, "subagents", id)}
}

// UndoDir returns the folder for what undo keeps of a session, which moves and is deleted with it. It need not exist.
func (s Store) UndoDir(id string) string { return filepath.Join(s.dir, "undo", id) }

func (s Store) path(id string) string { return filepath.Join(s.dir, id+logExt) }

// files returns the sessions, newest first, without reading them.
func (s Store) files() ([]sessionlog.Info, error) {
	infos, err := s.medium.list(s.dir)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(infos, func(a, b sessionlog.Info) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.ID, a.ID)) })
	return infos, nil
}

// List returns the sessions, newest first.
func (s Store) List() ([]sessionlog.Info, error) {
	infos, err := s.files()
	for i := range infos {
		s.describe(&infos[i])
	}
	return infos, err
}

// Latest returns the ID of the session that was written last.
func (s Store) Latest() (string, error) {
	infos, err := s.files()
	if err != nil {
		return "", err
	}
	if len(infos) == 0 {
		return "", fmt.Errorf("%w: this project has none to continue yet", sessionlog.ErrNotFound)
	}
	return infos[0].ID, nil
}

// LatestAtRoot is [Store.Latest] among the sessions that work in the project's own folder, and not in a worktree.
func (s Store) LatestAtRoot() (string, error) {
	infos, err := s.files()
	if err != nil {
		return "", err
	}
	for _, info := range infos {
		var header sessionlog.Entry
		_ = s.medium.scan(info.Path, func(_ int, line []byte) bool {
			_ = json.Unmarshal(line, &header) // opening the log reports its damage
			return false
		})
		if header.Type != sessionlog.HeaderEntry || header.Source == "" && !s.isWorktree(header.Text) {
			return info.ID, nil
		}
	}
	return "", fmt.Errorf("%w: this project has none to continue yet", sessionlog.ErrNotFound)
}

// describe decodes only the few lines that it needs. It leaves what it cannot read for Read to report.
func (s Store) describe(info *sessionlog.Info) {
	_ = s.medium.scan(info.Path, func(_ int, line []byte) bool {
		head := line[:min(len(line), 200)]
		prompt := bytes.Contains(head, []byte(`"kind":"prompt"`)) && bytes.HasPrefix(head, []byte(`{"type":"message"`))
		title := bytes.Contains(head, []byte(`"kind":"title"`)) && bytes.HasPrefix(head, []byte(`{"type":"setting"`))
		var e struct{ Text string }
		switch {
		case title && json.Unmarshal(line, &e) == nil:
			info.Title, info.Named = e.Text, true
		case prompt && info.Title == "" && json.Unmarshal(line, &e) == nil:
			info.Title = sessionlog.TitleFrom(e.Text)
		}
		if prompt {
			info.Prompts++
		}
		return true
	})
}

// Find returns the whole ID of a session.
func (s Store) Find(id string) (string, error) {
	infos, err := s.files()
	if err != nil {
		return "", err
	}
	var ids []string
	for _, info := range infos {
		if id != "" && strings.HasPrefix(info.ID, strings.ToUpper(id)) {
			ids = append(ids, info.ID)
		}
	}
	if len(ids) == 0 {
		if titled, err := s.Titled(id); err == nil {
			return titled, nil
		}
		ids = s.findElsewhere(strings.ToUpper(id))
	}
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("%w in this project: %q; `kcode sessions list` shows them", sessionlog.ErrNotFound, id)
	case 1:
		return ids[0], nil
	}
	return "", fmt.Errorf("%d sessions have an ID that starts with %q; give more of it", len(ids), id)
}

// Read returns a session's conversation, also while another process writes it. If some lines are
// damaged it returns the whole entries together with an error that names those lines.
func (s Store) Read(id string) ([]sessionlog.Entry, error) {
	id, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	path := s.holder(id).path(id)
	t, d, err := readTree(s.medium, path)
	if err != nil {
		return nil, err
	}
	return t.branch(), d.report(path)
}

// Delete removes a session that no process has open, the logs of its subagents, and what undo kept of it.
func (s Store) Delete(id string) error {
	id, err := s.Find(id)
	if err != nil {
		return err
	}
	holder := s.holder(id)
	if holder != s {
		if err := s.checkLeftBehind(holder, id); err != nil {
			return err
		}
	}
	if err := s.medium.remove(holder.path(id), holder.Children(id).dir, holder.UndoDir(id)); err != nil {
		return fmt.Errorf("session %s: %w", id, err)
	}
	return nil
}
