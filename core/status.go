package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Status is a session's state at one moment. It is for kcode's own modules, and may change in any release.
type Status struct {
	// Title is the one that was given, else the start of the first prompt.
	Title string
	// Model is PROVIDER/MODEL, or empty when none is usable.
	Model         string
	Effort, Style string
	Mode          permission.Mode
	// Context is the conversation's size in tokens, and Window the model's limit, or zero if unknown.
	Context, Window int
	// Usage is all that the session has spent, on every branch and by its subagents.
	Usage model.Usage
	// Costless names the models whose replies are stored as if they had cost nothing.
	Costless []string
	Busy     bool
	// Queued holds the messages that wait for the next round.
	Queued []string
	// Parent is the ID of the session whose subagent this is.
	Parent string
	// Root and Dir are those of its tool calls, and Path is its log.
	Root, Dir, Path string
}

// Folders returns the Root and the Dir of the session's [Status], at no cost.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Folders() (root, dir string) { return s.root, s.dir }

// Status returns the session's state. Its cost grows with the conversation, so a front end asks again
// on [event.SessionChanged] and when a turn starts or ends, not for each frame.
// It is for kcode's own modules, and may change in any release.
func (s *Session) Status() Status {
	info, _ := s.host.model(s.modelName())
	status := Status{
		Model: info.Name, Window: info.Window, Effort: s.effort(), Style: s.style(), Mode: s.currentMode(),
		Root: s.root, Dir: s.dir, Path: s.log.Path(), Parent: s.parentID(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	status.Title, status.Usage, status.Busy = s.log.Title(), s.log.Usage(), s.interrupt != nil
	status.Context, status.Costless = s.log.Window().Tokens(), s.log.CostlessModels()
	for _, e := range s.log.Queued() {
		status.Queued = append(status.Queued, e.Text)
	}
	return status
}

func (s *Session) setting(kind string) string {
	value, _ := s.lookup(kind)
	return value
}

func (s *Session) lookup(kind string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Setting(kind)
}

func (s *Session) modelName() string {
	switch name := s.setting("model"); {
	case name != "":
		return name
	case s.agent != nil && s.agent.Model != "":
		return s.agent.Model
	case s.parent != nil:
		return s.parent.modelName()
	}
	return s.host.Config().DefaultModel
}

func (s *Session) effort() string {
	if effort, ok := s.lookup("effort"); ok {
		return effort
	}
	if s.parent != nil {
		return s.parent.effort()
	}
	return s.host.Config().DefaultEffort
}

func (s *Session) style() string {
	if style, ok := s.lookup("style"); ok || s.parent != nil {
		return style
	}
	return s.host.Config().DefaultOutputStyle
}

// currentMode follows the parent's, so that a change there binds a running child at once.
func (s *Session) currentMode() permission.Mode {
	s.mu.Lock()
	mode := s.mode
	s.mu.Unlock()
	if s.parent != nil {
		return cmp.Or(mode, permission.Bypass).Within(s.parent.currentMode())
	}
	return cmp.Or(mode, s.host.setup.Load().mode)
}

// SetModel changes the model from the next request on. It is for kcode's own modules, and may change in any release.
func (s *Session) SetModel(name string) error {
	info, err := s.host.model(name)
	if err != nil { // A local server's list may settle the name.
		info, err = s.host.PrepareModel(s.host.Context(), name)
	}
	if err != nil {
		return err
	}
	return s.set("model", s.modelName(), info.Name)
}

// SetEffort takes one of [model.Efforts], or "" for the service's default.
// It is for kcode's own modules, and may change in any release.
func (s *Session) SetEffort(effort string) error {
	if effort = strings.ToLower(effort); effort != "" && !slices.Contains(model.Efforts(), effort) {
		return fmt.Errorf("unknown effort %q; use one of %s", effort, strings.Join(model.Efforts(), ", "))
	}
	return s.set("effort", s.effort(), effort)
}

// SetStyle takes the name of an output style, or "" for none. It is for kcode's own modules, and may change in any release.
func (s *Session) SetStyle(name string) error {
	style, err := s.host.findStyle(name)
	if err != nil {
		return err
	}
	return s.set("style", s.style(), style.Name)
}

func (h *Host) findStyle(name string) (Style, error) {
	var names []string
	for _, style := range h.Styles() {
		if strings.EqualFold(style.Name, name) {
			return style, nil
		}
		names = append(names, style.Name)
	}
	if name == "" {
		return Style{}, nil
	}
	return Style{}, fmt.Errorf("unknown output style %q%s; /output-style lists them", name, suggest.Hint(name, names))
}

var errEmptyTitle = errors.New("a title cannot be empty")

// Rename gives the session a title that no other has. It is for kcode's own modules, and may change in any release.
func (s *Session) Rename(title string) error {
	if title = plain.Line(title); title == "" {
		return errEmptyTitle
	}
	s.mu.Lock()
	err := s.log.ClaimTitle(title)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.set("title", s.setting("title"), title)
}

// SetMode changes the permission mode at once. It is not stored: a resumed session starts in the configured mode.
// It is for kcode's own modules, and may change in any release.
func (s *Session) SetMode(mode permission.Mode) error {
	mode, err := permission.ParseMode(string(mode))
	if err != nil {
		return err
	}
	from := s.currentMode()
	s.mu.Lock()
	s.mode = mode
	s.mu.Unlock()
	s.changed(context.Background(), "mode", string(from), string(mode))
	return nil
}

func (s *Session) set(kind, from, to string) error {
	if stored, ok := s.lookup(kind); ok && stored == to {
		return nil
	}
	_, err := s.append(context.Background(), sessionlog.Entry{Type: sessionlog.SettingEntry, Kind: kind, Text: to})
	s.changed(context.Background(), kind, from, to)
	return err
}

func (s *Session) changed(ctx context.Context, field, from, to string) {
	s.emit(ctx, event.SessionChangedData{Field: field, From: from, To: to})
}
