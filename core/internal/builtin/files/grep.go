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
	"kcode.invalid/kcode.git/core/support/plain"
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
		View: tool.View{Title: "Search", Format: tool.Search, Failure: builtin.Cause},
		Description: "Search the files under path for lines that match a regular expression (RE2). Skips git-ignored and binary files. " +
			"glob filters files, as in *.go; context adds lines around each match.",
		Schema: builtin.Object(`"pattern":{"type":"string"},"path":{"type":"string"},"glob":{"type":"string"},`+
			`"ignore_case":{"type":"boolean"},"context":{"type":"integer"},"files_only":{"type":"boolean"}`, "pattern"),
		OutputSchema: builtin.Object(`"matches":{"type":"array","items":`+string(match)+`},"truncated":{"type":"boolean"}`,
			"matches", "truncated"),
		ReadOnly: true,
		Effects:  s.pathEffect(tool.Read),
		Run:      builtin.WithIntegers(s.grep),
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
		const format = "%w; RE2 has no lookaround or backreferences, and for the plain text use %.200s"
		return nil, fmt.Errorf(format, err, regexp.QuoteMeta(args.Pattern))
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
	} else {
		err = q.searchFile(ctx, t, &r)
	}
	if err != nil {
		return tool.Result{}, err
	}
	return r.result()
}

// searchFile searches a file that the call names, and so is approved for.
func (q *query) searchFile(ctx context.Context, t target, r *report) error {
	if _, err := t.stat(); err != nil {
		return err
	}
	search := q.searcher()
	if err := search.file(ctx, t.path, func() bool { return true }); err != nil {
		return t.fail("search", err)
	}
	r.add(search.findings)
	return nil
}

// batch is some files on their way through a worker.
type batch struct {
	files []ignore.Entry
	findings
	err  error
	done chan struct{}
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
		group.Go(func() { q.searcher().serve(searching, call, work) })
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
		if failure == nil {
			failure = b.err
		}
		r.add(b.findings)
		if r.Truncated || failure != nil {
			stop()
		}
	}
	group.Wait()
	if r.Truncated || failure != nil {
		return failure
	}
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

func (f filter) batches(ctx context.Context, call tool.Call, send func(*batch)) error {
	var files []ignore.Entry
	flush := func() {
		send(&batch{files: files, done: make(chan struct{})})
		files = nil
	}
	defer flush()
	return f.walk(ctx, call, func(entry ignore.Entry) {
		if entry.Regular { // a link may lead out of the project, or to a hidden file
			files = append(files, entry)
		}
		if len(files) == batchSize {
			flush()
		}
	})
}

func (s *searcher) serve(ctx context.Context, call tool.Call, work <-chan *batch) {
	for b := range work {
		s.batch(ctx, call, b)
	}
}

func (s *searcher) batch(ctx context.Context, call tool.Call, b *batch) {
	defer close(b.done)
	defer bug.Catch(&b.err, "grep")
	s.findings, s.size = findings{}, 0
	for _, file := range b.files {
		if ctx.Err() != nil || s.full() {
			break
		}
		// It is named whether it would match or not, so that no pattern can probe what it holds.
		if call.Withholds(file.Path) {
			s.withheld = append(s.withheld, file.Path)
			continue
		}
		if _, unreadable := errors.AsType[*fs.PathError](s.file(ctx, file.Path, file.Tracked)); unreadable {
			s.unreadable++
		}
	}
	b.findings = s.findings
}

// report is the result as it grows.
type report struct {
	Matches   []hit `json:"matches"`
	Truncated bool  `json:"truncated"`

	call  tool.Call
	query *query
	text  strings.Builder
	last  hit
	// apart holds all the findings but the hits.
	apart findings
}

func (r *report) add(found findings) {
	if r.Truncated {
		return
	}
	r.apart.binaries = append(r.apart.binaries, found.binaries...)
	r.apart.withheld = append(r.apart.withheld, found.withheld...)
	r.apart.unreadable += found.unreadable
	for _, h := range found.hits {
		h.Path = display(r.call, h.Path)
		line := r.format(h)
		if r.text.Len()+len(line) > builtin.MaxText || !h.context && len(r.Matches) == maxMatches {
			r.Truncated = true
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
		note := fmt.Sprintf("stopped after %d matches, and there are more; narrow the pattern, path or glob", len(r.Matches))
		text = builtin.WithNote(text, note)
	}
	if len(r.apart.binaries) > 0 {
		text = builtin.WithNote(text, "binary files that match: "+r.list(r.apart.binaries))
	}
	if text == "" {
		text = "[no matches; " + ignoredHint + "]"
	}
	if len(r.apart.withheld) > 0 {
		text = builtin.WithNote(text, "left out, as they may hold secrets or need approval to be read: "+r.list(r.apart.withheld))
	}
	if r.apart.unreadable > 0 {
		text = builtin.WithNote(text, plain.Count(r.apart.unreadable, "file")+" could not be read")
	}
	return builtin.Result(text, r)
}

// list names as many files as a note has room for.
func (r *report) list(files []string) string {
	const room = 300
	list := ""
	for i, file := range files {
		name := plain.Clip(oneLine(display(r.call, file)), room/2)
		if i > 0 && len(list)+len(name) > room {
			return fmt.Sprintf("%s and %d more", list, len(files)-i)
		}
		if i > 0 {
			list += ", "
		}
		list += name
	}
	return list
}
