package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/internal/bug"
	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/ignore"
	"kcode.invalid/kcode.git/core/internal/linematch"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	maxMatches = 500
	maxContext = 50
	maxPattern = 10_000
	// batchSize files go to a worker at once, which makes handing them over cheap.
	batchSize = 32
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
	IgnoreCase bool   `json:"ignore_case"`
	Context    int    `json:"context"`
	FilesOnly  bool   `json:"files_only"`
}

func (s *Set) grepTool() tool.Tool {
	match := builtin.Object(`"path":{"type":"string"},"line":{"type":"integer"},"text":{"type":"string"}`, "path", "line", "text")
	return tool.Tool{
		Name: "grep",
		View: tool.View{Title: "Search", Format: tool.Search},
		Description: "Search the files under path for lines that match a regular expression (RE2). Skips git-ignored and binary files. " +
			"glob filters files, as in *.go; context adds lines around each match.",
		Schema: builtin.Object(`"pattern":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"},`+
			`"ignore_case":{"type":"boolean"},"context":{"type":"integer"},"files_only":{"type":"boolean"}`, "pattern"),
		OutputSchema: builtin.Object(`"matches":{"type":"array","items":`+string(match)+`},"truncated":{"type":"boolean"}`, "matches", "truncated"),
		ReadOnly:     true,
		Effects:      s.pathEffect(tool.Read),
		Run:          builtin.WithIntegers(s.grep),
	}
}

// query is a search, ready to run.
type query struct {
	grepArgs
	lines *linematch.Pattern
	// locate finds the match within a line that is too long to show whole.
	locate *regexp.Regexp
}

func newQuery(args grepArgs) (q *query, err error) {
	switch {
	case args.Pattern == "" || len(args.Pattern) > maxPattern:
		return nil, fmt.Errorf("pattern must be 1 to %d bytes long; to list files, use glob", maxPattern)
	case args.Context < 0 || args.Context > maxContext:
		return nil, fmt.Errorf("context must be from 0 to %d; for more, use fs_read", maxContext)
	}
	q = &query{grepArgs: args}
	if args.FilesOnly {
		q.Context = 0
	}
	expr := args.Pattern
	if args.IgnoreCase {
		expr = "(?i)" + expr
	}
	if q.locate, err = regexp.Compile(expr); err != nil {
		return nil, fmt.Errorf("%w; RE2 has no lookaround or backreferences, and for the plain text use %.200s", err, regexp.QuoteMeta(args.Pattern))
	}
	if q.lines, err = linematch.Compile(expr); err != nil {
		return nil, fmt.Errorf("%w; search for one of the lines, and set context", err)
	}
	return q, nil
}

func (s *Set) grep(ctx context.Context, call tool.Call, args grepArgs) (tool.Result, error) {
	q, err := newQuery(args)
	if err != nil {
		return tool.Result{}, err
	}
	t, info, err := s.existing(call, args.Path)
	if err != nil {
		return tool.Result{}, err
	}
	r := report{call: call, query: q, Matches: []hit{}}
	if info.IsDir() {
		err = q.searchTree(ctx, call, t, &r)
	} else if _, err = t.stat(); err == nil {
		search := q.searcher()
		if err = search.file(ctx, t.path); err != nil {
			err = t.fail("search", err)
		}
		r.add(search.hits)
	}
	if err != nil {
		return tool.Result{}, err
	}
	return r.result()
}

// batch is some files on their way through a worker.
type batch struct {
	files      []string
	hits       []hit
	unreadable int
	err        error
	done       chan struct{}
}

// searchTree searches files in parallel and reports them in the order of the walk, so the same tree
// always gives the same result, even one that is cut short.
func (q *query) searchTree(ctx context.Context, call tool.Call, t target, r *report) error {
	f, err := newFilter(t, cmp.Or(q.Glob, "*"))
	if err != nil {
		return err
	}
	searching, stop := context.WithCancel(ctx)
	defer stop()
	workers := min(runtime.GOMAXPROCS(0), 8)
	work, ordered := make(chan *batch, 4*workers), make(chan *batch, 4*workers)
	var group sync.WaitGroup
	for range workers {
		group.Go(func() { q.searcher().serve(searching, work) })
	}
	group.Go(func() {
		defer close(work)
		defer close(ordered)
		defer bug.Catch(&err, "grep")
		err = f.batches(searching, call, func(b *batch) { ordered <- b; work <- b })
	})
	var failure error
	for b := range ordered {
		<-b.done
		r.unreadable, failure = r.unreadable+b.unreadable, cmp.Or(failure, b.err)
		r.add(b.hits)
		if r.Truncated || failure != nil {
			stop()
		}
	}
	group.Wait()
	if r.Truncated || failure != nil {
		return failure
	}
	return cmp.Or(err, context.Cause(ctx))
}

func (f filter) batches(ctx context.Context, call tool.Call, send func(*batch)) error {
	var files []string
	flush := func() {
		send(&batch{files: files, done: make(chan struct{})})
		files = nil
	}
	defer flush()
	return f.walk(ctx, call, func(entry ignore.Entry) {
		if entry.Regular { // a link may lead out of the project, or to a hidden file
			if files = append(files, entry.Path); len(files) == batchSize {
				flush()
			}
		}
	})
}

func (s *searcher) serve(ctx context.Context, work <-chan *batch) {
	for b := range work {
		s.batch(ctx, b)
	}
}

func (s *searcher) batch(ctx context.Context, b *batch) {
	defer close(b.done)
	defer bug.Catch(&b.err, "grep")
	s.hits, s.size = nil, 0
	for _, file := range b.files {
		if ctx.Err() != nil || s.full() {
			break
		}
		if _, unreadable := errors.AsType[*fs.PathError](s.file(ctx, file)); unreadable {
			b.unreadable++
		}
	}
	b.hits = s.hits
}

// report is the result as it grows.
type report struct {
	Matches   []hit `json:"matches"`
	Truncated bool  `json:"truncated"`

	call       tool.Call
	query      *query
	text       strings.Builder
	last       hit
	unreadable int
}

func (r *report) add(hits []hit) {
	for _, h := range hits {
		h.Path = display(r.call, h.Path)
		line := r.format(h)
		if r.Truncated = r.Truncated || r.text.Len()+len(line) > builtin.MaxText || !h.context && len(r.Matches) == maxMatches; r.Truncated {
			return
		}
		r.text.WriteString(line)
		r.last = h
		if !h.context {
			r.Matches = append(r.Matches, h)
		}
	}
}

// format writes a line as grep(1) does, which every model knows.
func (r *report) format(h hit) string {
	if r.query.FilesOnly {
		return oneLine(h.Path) + "\n"
	}
	gap, mark := "", ":"
	if r.query.Context > 0 && r.last.Line > 0 && (r.last.Path != h.Path || r.last.Line+1 != h.Line) {
		gap = "--\n"
	}
	if h.context {
		mark = "-"
	}
	return fmt.Sprintf("%s%s%s%d%s%s\n", gap, oneLine(h.Path), mark, h.Line, mark, h.Text)
}

func (r *report) result() (tool.Result, error) {
	text := r.text.String()
	if r.Truncated {
		text = builtin.WithNote(text, fmt.Sprintf("stopped after %d matches, and there are more; narrow the pattern, path or glob", len(r.Matches)))
	} else if text == "" {
		text = "[no matches; " + ignoredHint + "]"
	}
	if r.unreadable > 0 {
		text = builtin.WithNote(text, count(r.unreadable, "file")+" could not be read")
	}
	return builtin.Result(text, r)
}
