package codemode

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/core/tool"
)

// Source is a set of tools, which a script reaches as tools.NAME.
type Source struct {
	Name string
	// Tools keep their names, less a leading "NAME.". Of two with one name the last wins.
	Tools []tool.Tool
	// Err, if set, is why the source is unavailable. It then has no tools.
	Err error
	// Unsupported holds, by name, the reasons for which the source itself left out tools.
	Unsupported map[string]string
}

// Options are the optional settings of an [Engine].
type Options struct {
	Limits Limits
	// Observer is told of each step of each run, from several goroutines at once. It must not block.
	// A panic in it changes nothing.
	Observer func(Event)
	// Ready is called before each use of the catalog, and may wait for sources to connect or call
	// [Engine.SetSources]. Its error fails the run or the search.
	Ready func(context.Context) error
	// NoSearch leaves search_tools out of [Engine.Tools].
	NoSearch bool
}

// Engine runs scripts over a catalog of tools. It is safe for concurrent use.
type Engine struct {
	policy   Policy
	limits   Limits
	observer func(Event)
	ready    func(context.Context) error
	noSearch bool
	workers  *pool

	// life ends with Close, which waits for runs.
	life context.Context
	end  context.CancelFunc
	runs sync.WaitGroup

	mu       sync.Mutex
	sources  []catalog.Input
	revision int
	// built is the catalog of revision builtAt. Schemas are compiled only when a revision is used.
	built   *catalog.Catalog
	builtAt int
}

// New returns an engine with no sources. There is no default policy: choose [AllowAll] to have none.
func New(policy Policy, opts *Options) (*Engine, error) {
	if policy == nil {
		return nil, errors.New("codemode: a policy is required, such as codemode.AllowAll")
	}
	opts = cmp.Or(opts, &Options{})
	limits, err := opts.Limits.withDefaults()
	if err != nil {
		return nil, err
	}
	e := &Engine{policy: policy, limits: limits, observer: opts.Observer, ready: opts.Ready, noSearch: opts.NoSearch, workers: newPool(limits)}
	e.life, e.end = context.WithCancel(context.Background())
	return e, nil
}

// Warm starts a worker in the background, so that the first run need not wait for one.
// It is for kcode's own modules, and may change in any release.
func (e *Engine) Warm() { e.workers.warm() }

// Close cancels the runs in progress, waits for them and ends the workers. It may be called twice.
func (e *Engine) Close() {
	e.mu.Lock()
	e.end()
	e.mu.Unlock()
	e.runs.Wait()
	e.workers.close()
}

// SetSources replaces all sources with a new revision of the catalog. A run keeps the one that it
// began with. The sources must not be changed afterwards.
func (e *Engine) SetSources(sources ...Source) {
	inputs := make([]catalog.Input, len(sources))
	for i, s := range sources {
		inputs[i] = catalog.Input(s)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.sources = inputs
	e.revision++
}

func (e *Engine) catalog(ctx context.Context) (*catalog.Catalog, error) {
	if e.ready != nil {
		if err := e.ready(ctx); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.built == nil || e.builtAt != e.revision {
		e.built, e.builtAt = catalog.New(e.revision, e.sources, e.built), e.revision
	}
	return e.built, nil
}

// Declarations returns a TypeScript declaration file for the global "tools". Its error is that of [Options.Ready].
// It is for kcode's own modules, and may change in any release.
func (e *Engine) Declarations(ctx context.Context) (string, error) {
	c, err := e.catalog(ctx)
	if err != nil {
		return "", err
	}
	return c.Declarations(c.Sources...), nil
}

// Problems returns a diagnostic for each unavailable source, and for each tool that was left out because
// its schema cannot be used. Its error is that of [Options.Ready].
// It is for kcode's own modules, and may change in any release.
func (e *Engine) Problems(ctx context.Context) (problems []Diagnostic, err error) {
	c, err := e.catalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range c.Sources {
		names := slices.Sorted(maps.Keys(s.Unsupported))
		if s.Err != nil {
			names = []string{""}
		}
		for _, name := range names {
			_, problem := lookUp(c, s.Name, name)
			problem.Source, problem.Tool = s.Name, name
			problems = append(problems, *problem)
		}
	}
	return problems, nil
}
