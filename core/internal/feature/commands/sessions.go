package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

func compact(ctx context.Context, s *core.Session, focus string) (core.Output, error) {
	// The status would compare the service's count of a whole request with an estimate of the summary alone.
	size := func() (tokens int) {
		for _, part := range s.ContextParts(ctx) {
			tokens += part.Tokens
		}
		return tokens
	}
	before := size()
	err := s.Compact(ctx, focus)
	const format = "The context went from about %s tokens to %s. The log keeps the original."
	return say(fmt.Sprintf(format, plain.Number(before), plain.Number(size())), err)
}

func newSession(_ context.Context, s *core.Session, title string) (core.Output, error) {
	next, err := s.NewLike(title)
	return core.Output{Switch: next}, err
}

// clearSession is [newSession] in place of this one.
func clearSession(ctx context.Context, s *core.Session, title string) (core.Output, error) {
	out, err := newSession(ctx, s, title)
	out.Replace = true
	return out, err
}

func rename(ctx context.Context, s *core.Session, title string) (core.Output, error) {
	if title == "" && s.Host().Attended(ctx) {
		answer, err := s.Host().Ask(ctx, core.Dialog{Kind: core.Line, Title: "Title of this session", Text: s.Status().Title})
		if err != nil {
			return say("", err)
		}
		title = answer.Text
	}
	return say("This session is now "+plain.Code(title)+".", s.Rename(title))
}

func resume(ctx context.Context, s *core.Session, name string) (core.Output, error) {
	id, err := findSession(ctx, s, name)
	if err != nil {
		return say("", err)
	}
	next, err := openOrFork(ctx, s.Host(), id)
	if err != nil {
		return say("", err)
	}
	return core.Output{Switch: next}, nil
}

// findSession returns the ID of the session with a title, or else the name itself. With no name it asks.
func findSession(ctx context.Context, s *core.Session, name string) (string, error) {
	if name == "" {
		return pickSession(ctx, s)
	}
	store := s.Host().Store()
	if id, err := store.Titled(name); err == nil {
		return id, nil
	}
	// A session that was never named is shown under its first prompt. Opening reports a store that cannot be read.
	infos, _ := store.List()
	if i := slices.IndexFunc(infos, func(info sessionlog.Info) bool { return strings.EqualFold(info.Title, name) }); i >= 0 {
		return infos[i].ID, nil
	}
	return name, nil
}

// openOrFork offers a copy of a session that another process has open.
func openOrFork(ctx context.Context, h *core.Host, id string) (*core.Session, error) {
	s, err := h.OpenSession(id)
	if !errors.Is(err, sessionlog.ErrInUse) || !h.Attended(ctx) {
		return s, err
	}
	question := core.Dialog{Kind: core.Confirm, Title: "That session is open in another kcode", Message: "Go on from a copy of it?"}
	if _, err := h.Ask(ctx, question); err != nil {
		return nil, err
	}
	return h.ForkSession(id)
}

// titles lists the other sessions that have one.
func titles(s *core.Session) (items []core.Item) {
	infos, _ := s.Host().Store().List() // the command itself reports a store that cannot be read
	for _, info := range infos {
		if info.ID != s.ID() && info.Title != "" {
			items = append(items, sessionItem(info))
		}
	}
	return items
}

func sessionItem(info sessionlog.Info) core.Item {
	detail := when(info.Updated) + " · " + plain.Count(info.Prompts, "prompt")
	return core.Item{Label: cmp.Or(info.Title, info.ID), Detail: detail}
}

// when gives a recent time as an age, and any other as a date.
func when(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 24*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	}
	return t.Local().Format("Jan 2 15:04")
}

func pickSession(ctx context.Context, s *core.Session) (string, error) {
	infos, err := s.Host().Store().List()
	if err != nil {
		return "", err
	}
	infos = slices.DeleteFunc(infos, func(info sessionlog.Info) bool { return info.ID == s.ID() })
	if len(infos) == 0 {
		return "", errors.New("this project has no other session")
	}
	if !s.Host().Attended(ctx) {
		return "", errors.New("give an ID or a title; `kcode sessions list` shows them")
	}
	items := make([]core.Item, len(infos))
	for i, info := range infos {
		items[i] = sessionItem(info)
	}
	preview := func(i int) string { return previewSession(s.Host().Store(), infos[i].ID) }
	answer, err := s.Host().Ask(ctx, core.Dialog{Kind: core.Select, Title: "Resume a session", Items: items, Preview: preview})
	return infos[answer.Index].ID, err
}

func fork(_ context.Context, s *core.Session, _ string) (core.Output, error) {
	next, err := s.Fork()
	if err != nil {
		return core.Output{}, err
	}
	return core.Output{Switch: next, Text: "This is a copy, " + plain.Code(next.ID()) + ". /resume returns to the original."}, nil
}

func export(ctx context.Context, s *core.Session, name string) (core.Output, error) {
	name = cmp.Or(strings.Trim(name, `"'`), "kcode-"+strings.ToLower(s.ID())+".md")
	path, err := paths.Resolve(s.Status().Dir, s.Host().Project().UserHome, name)
	if err != nil {
		return core.Output{}, err
	}
	if _, err := os.Stat(path); err == nil {
		if _, err := s.Host().Ask(ctx, core.Dialog{Kind: core.Confirm, Title: name + " exists", Message: "Replace it?"}); err != nil {
			return core.Output{}, fmt.Errorf("%s exists, and was left as it is; name another file", name)
		}
	}
	return say("Saved to "+plain.Code(path)+".", os.WriteFile(path, []byte(sessionlog.Markdown(s.Entries())), 0o600))
}
