package lsp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/support/plain"
)

const (
	// A round waits this long for a server: more for the first check, which includes its start.
	usualWait = 2 * time.Second
	firstWait = 5 * time.Second
	// checkTimeout is when a server that has not answered counts as stuck.
	checkTimeout = 3 * time.Minute
	idleTimeout  = 10 * time.Minute
	// maxFailures is how often a server may fail before it is left off.
	maxFailures = 3
	// maxChanged is the most changed files that one check opens, and maxOpen the most that stay open after it.
	maxChanged = 50
	maxOpen    = 8
)

// checker has one server check the changes in one checkout. It does that in the background, so that a
// round can stop waiting, and get the result at the next.
type checker struct {
	definition definition
	root       string
	// launch is set under allowing before any change is added. It stays nil if the server may not start.
	launch   func(ctx context.Context) (*client, error)
	allowing sync.Once
	warn     func(format string, args ...any)
	life     context.Context
	end      context.CancelFunc
	// ended is closed once the server has ended for good.
	ended chan struct{}
	// queued is signalled when there is work.
	queued chan struct{}

	// looking guards tree, which the sessions and the background share.
	looking sync.Mutex
	tree    *tree

	// recent holds the open documents, the most recently changed last. Only the background uses these two.
	recent          []string
	warnedOfRefusal bool

	mu sync.Mutex
	// ours are the agent's changes that are still to be checked, and theirs everybody else's.
	ours, theirs map[string]change
	// idle is closed while nothing is to be checked or being checked.
	idle chan struct{}
	// slow is set once a wait has run out, until a check is quick again. Nobody waits meanwhile.
	slow     bool
	failures int
	client   *client
	// known holds, for each file whose earlier state is known, the errors that are not news: those that
	// were there before the agent's changes, and those that it has been told of.
	known map[string]fileErrors
}

func newChecker(ctx context.Context, d definition, root string, environ []string) *checker {
	c := &checker{
		definition: d,
		root:       root,
		ended:      make(chan struct{}),
		queued:     make(chan struct{}, 1),
		tree:       &tree{root: root, environ: environ, belongs: d.watches},
		ours:       map[string]change{},
		theirs:     map[string]change{},
		idle:       make(chan struct{}),
	}
	close(c.idle)
	c.life, c.end = context.WithCancel(ctx)
	return c
}

// look returns what has changed on disk since anybody last looked.
func (c *checker) look(ctx context.Context) map[string]change {
	c.looking.Lock()
	defer c.looking.Unlock()
	return c.tree.look(ctx)
}

// add takes changes of the agent's, which it has checked, and others, which the server only needs to know of.
func (c *checker) add(ours, theirs map[string]change) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failures >= maxFailures {
		return
	}
	for path, ch := range theirs {
		if _, waiting := c.ours[path]; waiting {
			merge(c.ours, map[string]change{path: ch})
		} else {
			merge(c.theirs, map[string]change{path: ch})
		}
	}
	merge(c.ours, ours)
	if len(ours) > 0 {
		if c.isIdle() {
			c.idle = make(chan struct{})
		}
		signal(c.queued)
	}
}

func (c *checker) isRunning() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.client != nil
}

// isIdle needs c.mu.
func (c *checker) isIdle() bool {
	select {
	case <-c.idle:
		return true
	default:
		return false
	}
}

// wait waits, for a bounded time, until the changes so far are checked.
func (c *checker) wait(ctx context.Context) {
	c.mu.Lock()
	idle, slow, limit := c.idle, c.slow, usualWait
	if c.known == nil {
		limit = firstWait
	}
	c.mu.Unlock()
	if slow {
		return
	}
	select {
	case <-idle:
	case <-ctx.Done():
	case <-time.After(limit):
		c.mu.Lock()
		c.slow = !c.isIdle()
		c.mu.Unlock()
	}
}

// run is the background. It returns, with the server ended, when the checker's life ends.
func (c *checker) run() {
	defer close(c.ended)
	defer c.stopServer()
	for {
		select {
		case <-c.life.Done():
			return
		case <-time.After(idleTimeout):
			c.stopServer()
		case <-c.queued:
			c.checkQueued()
		}
	}
}

func (c *checker) stopServer() (log string) {
	c.mu.Lock()
	running := c.client
	c.client, c.known = nil, nil
	c.mu.Unlock()
	c.recent = nil
	if running == nil {
		return ""
	}
	return running.stop()
}

func (c *checker) checkQueued() {
	c.mu.Lock()
	ours, theirs := c.ours, c.theirs
	c.ours, c.theirs = map[string]change{}, map[string]change{}
	c.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(c.life, checkTimeout, fmt.Errorf("it did not answer within %v", checkTimeout))
	defer cancel()
	err := bug.Run("the check", func() error { return c.check(ctx, ours, theirs) })
	if err != nil && c.life.Err() == nil {
		c.fail(err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.ours) == 0 && !c.isIdle() {
		close(c.idle)
	}
}

func (c *checker) fail(err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.EPIPE) {
		err = errors.New("it ended")
	}
	if log := c.stopServer(); log != "" {
		err = fmt.Errorf("%w (%s)", err, log)
	}
	c.mu.Lock()
	c.failures++
	if _, lasting := errors.AsType[*cannotStart](err); lasting {
		c.failures = maxFailures
	}
	failures := c.failures
	if failures == maxFailures {
		clear(c.ours)
	}
	c.mu.Unlock()
	switch failures {
	case maxFailures:
		c.warn("the language server %q is off until /reload: %v", c.definition.name, err)
	case 1:
		c.warn("the language server %q failed, and will be started again: %v", c.definition.name, err)
	}
}

// check has the server look at the files before the agent's changes, and after them.
func (c *checker) check(ctx context.Context, ours, theirs map[string]change) error {
	server, started, err := c.server(ctx)
	if err != nil {
		return err
	}
	if started {
		theirs = nil // it has just read the disk
	}
	sources := c.sourcesAmong(ours)
	maps.DeleteFunc(ours, func(_ string, ch change) bool { return ch.created && ch.after == nil })
	if err := c.recordBefore(ctx, server, sources, theirs); err != nil {
		return err
	}
	c.carryOver(sources)
	for _, path := range slices.Sorted(maps.Keys(ours)) {
		if _, chosen := sources[path]; chosen && ours[path].after != nil {
			server.setText(path, *ours[path].after)
			server.saved(path)
			c.touch(path)
		} else {
			c.closeDocument(server, path)
		}
	}
	server.diskChanged(ours)
	began := time.Now()
	if err := server.gather(ctx, mayAffectOthers(ours)); err != nil {
		return err
	}
	c.warnOfRefusal(server, sources)
	// Only this last step counts, since a slow start says nothing of the checks to come.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slow = time.Since(began) > usualWait || server.isMute()
	return nil
}

// warnOfRefusal tells the user, once, if a server runs but will not check a changed file. Otherwise it would
// look as if there were no errors.
func (c *checker) warnOfRefusal(server *client, sources map[string]change) {
	for _, path := range slices.Sorted(maps.Keys(sources)) {
		if reason := server.refusal(path); reason != "" && !c.warnedOfRefusal {
			c.warnedOfRefusal = true
			c.warn("the language server %q does not check %s: %s", c.definition.name, paths.Short(c.root, path), plain.Clip(reason, 300))
		}
	}
}

func (c *checker) server(ctx context.Context) (server *client, started bool, err error) {
	c.mu.Lock()
	server = c.client
	c.mu.Unlock()
	if server != nil && server.life.Err() == nil {
		return server, false, nil
	}
	if server != nil { // it has died since the last check
		c.mu.Lock()
		last := c.failures == maxFailures-1
		c.mu.Unlock()
		if last {
			return nil, false, context.Cause(server.life)
		}
		c.fail(context.Cause(server.life))
	}
	if server, err = c.launch(ctx); server != nil {
		c.mu.Lock()
		c.client = server
		c.mu.Unlock()
	}
	return server, true, err
}

// sourcesAmong returns the changes to the files that the server is given, as many as one check takes.
func (c *checker) sourcesAmong(changes map[string]change) map[string]change {
	sources := map[string]change{}
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		if c.definition.serves(path) && len(sources) < maxChanged {
			sources[path] = changes[path]
		}
	}
	return sources
}

func (c *checker) touch(path string) {
	c.recent = append(slices.DeleteFunc(c.recent, func(open string) bool { return open == path }), path)
}

func (c *checker) closeDocument(server *client, path string) {
	server.close(path)
	c.recent = slices.DeleteFunc(c.recent, func(open string) bool { return open == path })
}

// closeOldDocuments keeps the checks quick, as each open document is asked about each time.
func (c *checker) closeOldDocuments(server *client, untold map[string][]diagnostic) {
	for _, path := range slices.Clone(c.recent[:max(0, len(c.recent)-maxOpen)]) {
		if len(untold[path]) == 0 {
			c.closeDocument(server, path)
		}
	}
}
