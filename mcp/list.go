package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/internal/lines"
	"kcode.invalid/kcode.git/mcp/internal/link"
)

// maxListed is the most items, and the most pages, in one list.
const maxListed = 10_000

// promptsWait is how long a server's tools wait for its prompts.
const promptsWait = 2 * time.Second

// listingContext bounds the reading of one list.
func (c *client) listingContext() (context.Context, context.CancelFunc) {
	limit := c.opts.Settings.ConnectTimeout
	return context.WithTimeoutCause(c.ctx, limit, fmt.Errorf("it did not finish within %s (mcp.connect_timeout)", limit))
}

// list reads what a server offers. Prompts that are slow to come are left to [client.watchLists].
func (c *client) list(l *link.Link) (Source, error) {
	ctx, cancel := c.listingContext()
	defer cancel()
	hello := l.Session.InitializeResult()
	offers := cmp.Or(hello.Capabilities, &sdk.ServerCapabilities{})
	source := c.describe(Ready, nil)
	source.instructions, source.resources = hello.Instructions, offers.Resources != nil
	if offers.Tools != nil {
		var listing toolListing
		listed, err := pages(ctx, l.Do, "tools", listing.page)
		if err != nil {
			return source, fmt.Errorf("listing its tools: %w", err)
		}
		var usable []definition
		usable, source.Quarantined = sortTools(listed)
		for _, d := range usable {
			if l.Stateless() && l.Transport == link.HTTP && listing.rejected(d) {
				source.Quarantined = append(source.Quarantined, Quarantine{d.Name, badHeaderMark})
				continue
			}
			source.Tools = append(source.Tools, c.tool(d))
		}
		if l.Stateless() && !offers.Tools.ListChanged {
			c.staleAt.Store(new(time.Now().Add(max(listing.freshFor, relistLeast))))
		}
	}
	if offers.Prompts != nil {
		c.promptsDue = c.readPrompts(l)
		select {
		case listing := <-c.promptsDue:
			c.takePrompts(listing)
		case <-time.After(c.opts.promptsWait):
		}
		source.prompts = c.prompts
	}
	return source, nil
}

// promptListing is a server's answer about its prompts.
type promptListing struct {
	listed []json.RawMessage
	err    error
}

// readPrompts asks for the prompts in the background.
func (c *client) readPrompts(l *link.Link) <-chan promptListing {
	due := make(chan promptListing, 1)
	go func() {
		ctx, cancel := c.listingContext()
		defer cancel()
		listed, err := pages(ctx, l.Do, "prompts", listPrompts)
		due <- promptListing{listed, err}
	}()
	return due
}

// takePrompts reports whether there is a new list. After a failure the old one stays.
func (c *client) takePrompts(listing promptListing) bool {
	if listing.err != nil {
		c.log.Notef("listing its prompts: %v", listing.err)
		return false
	}
	c.prompts = parsePrompts(listing.listed)
	return true
}

func (c *client) tool(d definition) tool.Tool {
	pool, server := c.pool, c.server.Name
	return tool.Tool{
		Name: server + "." + d.Name, Description: cmp.Or(d.Description, d.Title), Source: "mcp:" + server,
		Schema: d.InputSchema, OutputSchema: d.OutputSchema, Hints: d.Annotations,
		ReadOnly: d.claimsReadOnly() && matchAny(c.opts.Settings.TrustReadOnly, server),
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			return pool.callTool(ctx, server, d.Name, call)
		},
	}
}

// sender makes one request on a session.
type sender = func(context.Context, *sdk.ClientSession) (any, error)

const badHeaderMark = "an x-mcp-header in its schema is not a unique header name on a string, integer or boolean property"

// toolListing holds what the SDK makes of a list of tools, whose definitions are read from the server's own bytes.
type toolListing struct {
	accepted map[string]bool
	// freshFor is how long the server lets its list be kept.
	freshFor time.Duration
}

func (t *toolListing) page(cursor string) sender {
	return func(ctx context.Context, s *sdk.ClientSession) (any, error) {
		page, err := s.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		if t.accepted == nil {
			t.accepted = map[string]bool{}
		}
		for _, listed := range page.Tools {
			t.accepted[listed.Name] = true
		}
		t.freshFor = time.Duration(page.GetTTLMs()) * time.Millisecond
		return page, nil
	}
}

// rejected reports whether the SDK has dropped a tool whose arguments cannot be sent as the headers that it asks for.
func (t *toolListing) rejected(d definition) bool {
	return !t.accepted[d.Name] && bytes.Contains(d.InputSchema, []byte(`"x-mcp-header"`))
}

// relistIfStale reads the tools again once their time is up, for a server that announces no changes.
// It runs when the server is used, so an idle one is not polled.
func (c *client) relistIfStale() {
	if at := c.staleAt.Load(); at != nil && time.Now().After(*at) && c.staleAt.CompareAndSwap(at, nil) {
		signal(c.changed)
	}
}

func listPrompts(cursor string) sender {
	return func(ctx context.Context, s *sdk.ClientSession) (any, error) {
		return s.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
	}
}

// pages returns the items under key in every page of a list.
func pages(
	ctx context.Context, do func(context.Context, sender) (json.RawMessage, error), key string, page func(cursor string) sender,
) ([]json.RawMessage, error) {
	var all []json.RawMessage
	seen := map[string]bool{}
	for cursor, size := "", 0; ; {
		raw, err := do(ctx, page(cursor))
		if err != nil {
			return nil, err
		}
		var members map[string]json.RawMessage
		var items []json.RawMessage
		if json.Unmarshal(raw, &members) != nil || members[key] != nil && json.Unmarshal(members[key], &items) != nil {
			return nil, fmt.Errorf("its answer holds no list of %s", key)
		}
		all, size, seen[cursor], cursor = append(all, items...), size+len(raw), true, ""
		_ = json.Unmarshal(members["nextCursor"], &cursor)
		switch {
		case len(all) > maxListed || len(seen) > maxListed || size > lines.MaxMessage:
			return nil, fmt.Errorf("the list is longer than %d items or %d MiB", maxListed, lines.MaxMessage>>20)
		case cursor == "":
			return all, nil
		case seen[cursor]:
			return nil, errors.New("its pages go round in a circle")
		}
	}
}
