package undo

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
)

// maxDiff bounds a file that is compared, and all that is shown.
const maxDiff = 1 << 20

// diff holds each file that the session's finished turns changed, as it was before, against what it is now.
func (k *keeper) diff(ctx context.Context, s *core.Session, _ string) (core.Output, error) {
	entries := s.Entries()
	changes, _, err := net(entries)
	if err != nil {
		return core.Output{}, err
	}
	t := k.tracker(s.Status().Root)
	now, err := t.current(ctx, changes)
	if err != nil {
		return core.Output{}, err
	}
	for i, c := range changes {
		changes[i].After = now[c.Path].version()
	}
	gap := k.unrecorded(s, entries)
	if text := t.diff(ctx, changes); text != "" {
		return core.Output{Text: strings.TrimSpace(plain.Fence("diff", text) + "\n\n" + gap)}, nil
	}
	return core.Output{Text: cmp.Or(gap, "This session has changed no files.")}, nil
}

// turnDiff is for a model to read, so it leaves out the files that rules hide.
func (k *keeper) turnDiff(ctx context.Context, s *core.Session) (string, error) {
	k.mu.Lock()
	w := k.turns[s.ID()]
	touched := w != nil && w.touched
	k.mu.Unlock()
	if !touched || w.err != nil {
		return "", nil
	}
	root, _ := s.Folders()
	t, hidden := k.tracker(root), k.host.Hider(ctx)
	now, err := t.take(ctx, w.before)
	if err != nil {
		return "", err
	}
	return t.diff(ctx, slices.DeleteFunc(between(w.before, now), func(c change) bool { return hidden(filepath.Join(root, c.Path)) })), nil
}

func (t *tracker) diff(ctx context.Context, changes []change) string {
	var out strings.Builder
	for i, c := range changes {
		if out.Len() > maxDiff {
			fmt.Fprintf(&out, "… and %d more files\n", len(changes)-i)
			break
		}
		if c.After != c.Before {
			out.WriteString(t.unified(ctx, c))
		}
	}
	return out.String()
}

func (t *tracker) unified(ctx context.Context, c change) string {
	names, texts := [2]string{"/dev/null", "/dev/null"}, [2]string{}
	for i, v := range []version{c.Before, c.After} {
		if v.Content == "" {
			continue
		}
		content, err := t.get(ctx, v.Content)
		if err != nil || len(content) > maxDiff || slices.Contains(content, 0) {
			return c.Path + " changed; it is binary or too large to show\n"
		}
		names[i], texts[i] = []string{"a/", "b/"}[i]+c.Path, string(content)
	}
	if texts[0] == texts[1] {
		return fmt.Sprintf("%s → %s: only the mode changed, or the file is empty\n", names[0], names[1])
	}
	return udiff.Unified(names[0], names[1], texts[0], texts[1])
}
