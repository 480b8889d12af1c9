package lsp

import (
	"cmp"
	"context"
	"slices"
)

// This file tells the errors that the agent's changes have caused from those that were there before.

// recordBefore has the server check the state before the agent's changes, and makes its errors the known ones.
// Those that earlier changes caused, and that the agent has not been told of, stay news.
func (c *checker) recordBefore(ctx context.Context, server *client, sources, theirs map[string]change) error {
	c.mu.Lock()
	untold := c.fresh()
	c.mu.Unlock()
	c.closeOldDocuments(server, untold)
	moved, opened := len(theirs) > 0, false
	server.diskChanged(theirs)
	for path, ch := range theirs {
		if ch.after == nil {
			c.closeDocument(server, path)
		} else if slices.Contains(c.recent, path) {
			server.setText(path, *ch.after)
		}
	}
	for path, text := range c.textsBefore(sources) {
		wasOpen := slices.Contains(c.recent, path)
		if server.setText(path, text) {
			moved, opened = moved || wasOpen, true
		}
		c.touch(path)
	}
	if moved || opened {
		if err := server.gather(ctx, moved); err != nil {
			return err
		}
	}
	before, listens := server.snapshot()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known = map[string]fileErrors{}
	for path, file := range before {
		if file.current || listens { // such a server may be silent on a clean file
			file.errors = without(file.errors, untold[path])
			c.known[path] = file
		}
	}
	return nil
}

// textsBefore returns the changed files as they were, and the files that may depend on them.
func (c *checker) textsBefore(sources map[string]change) map[string]string {
	texts := map[string]string{}
	for path, ch := range sources {
		// If its earlier text is not known, neither is what is new in it.
		if text := cmp.Or(ch.before, ch.after); text != nil && !ch.created {
			texts[path] = *text
		}
	}
	c.looking.Lock()
	defer c.looking.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, path := range c.tree.dependents(sources) {
		text := c.tree.files[path].text
		if next, waiting := c.ours[path]; waiting { // the agent has gone on meanwhile
			text = next.before
		}
		if text != nil && c.definition.serves(path) {
			texts[path] = *text
		}
	}
	return texts
}

// carryOver gives each new file the known errors of the removed ones, since it may be one of them under a new name.
func (c *checker) carryOver(sources map[string]change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var carried []diagnostic
	for path, ch := range sources {
		if ch.after == nil {
			carried = append(carried, c.known[path].errors...)
		}
	}
	for path, ch := range sources {
		if ch.created {
			c.known[path] = fileErrors{errors: carried, current: true}
		}
	}
}

// fresh returns the errors that are current and not known. It needs c.mu.
func (c *checker) fresh() map[string][]diagnostic {
	if c.client == nil || c.known == nil {
		return nil
	}
	for report, found := range c.client.takeLateReports() {
		if file := c.known[report.path]; file.version == report.version && !file.current {
			c.known[report.path] = fileErrors{errors: found, current: true}
		}
	}
	fresh := map[string][]diagnostic{}
	now, listens := c.client.snapshot()
	for path, file := range now {
		before, isKnown := c.known[path]
		if !file.current || !isKnown && !listens {
			continue
		}
		if found := without(file.errors, before.errors); len(found) > 0 {
			fresh[path] = found
		}
	}
	return fresh
}

// takeNews returns the errors that the agent should hear of, which are known from then on. While changes
// are still being checked there are none, since those may have mended them.
func (c *checker) takeNews() map[string][]diagnostic {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isIdle() || len(c.theirs) > 0 {
		return nil
	}
	fresh := c.fresh()
	for path, found := range fresh {
		file := c.known[path]
		file.errors = append(slices.Clip(file.errors), found...)
		c.known[path] = file
	}
	return fresh
}

// hasNews reports whether a check has ended with errors that the agent has not heard of.
func (c *checker) hasNews() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.isIdle() && len(c.fresh()) > 0
}
