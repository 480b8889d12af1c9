package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/paths"
)

// method is a way to get a file's diagnostics. Asking is better than listening: the answer is known to
// be current, and comes also when there is nothing to report.
type method int

const (
	listen method = iota
	// askTSServer is for typescript-language-server, which is silent on a clean file and names no versions.
	askTSServer
	ask
)

const tsserverCommand = "typescript.tsserverRequest"

const (
	// quiet is how long a server that cannot be asked must have been silent for its reports to count as whole.
	quiet = 100 * time.Millisecond
	// silence is how long such a server may say nothing of a document before that is taken to have no errors.
	// One that has turned out to be like that gets shortSilence, unless its reports have taken longer.
	silence      = time.Second
	shortSilence = 300 * time.Millisecond
)

// diagnostic is an error in a file.
type diagnostic struct {
	// line and column count from 1, and the column in UTF-16 units.
	line, column  int
	code, message string
}

// wireDiagnostic is a diagnostic of any severity, as the protocol has it.
type wireDiagnostic struct {
	Range struct {
		Start struct{ Line, Character int }
	}
	Severity int
	Code     json.RawMessage
	Message  string
}

func errorsAmong(all []wireDiagnostic) []diagnostic {
	const isError = 1
	found := []diagnostic{}
	for _, d := range all {
		if d.Severity <= isError { // the client decides what a missing severity means
			at := d.Range.Start
			found = append(found, diagnostic{at.Line + 1, at.Character + 1, strings.Trim(string(d.Code), `"`), d.Message})
		}
	}
	return found
}

// takeReport keeps diagnostics that came unasked, unless they are for an earlier text. The caller holds c.mu.
func (c *client) takeReport(raw json.RawMessage) {
	var report struct {
		URI         string
		Version     int
		Diagnostics []wireDiagnostic
	}
	if c.method != listen || json.Unmarshal(raw, &report) != nil {
		return
	}
	path := pathOf(report.URI)
	if _, inside := paths.Inside(c.root, path); !inside {
		return
	}
	if doc := c.documents[path]; doc != nil {
		if report.Version != 0 && report.Version != doc.version {
			c.lateReports[lateReport{path, report.Version}] = errorsAmong(report.Diagnostics)
			return
		}
		if !doc.current {
			c.slowest = max(c.slowest, time.Since(c.lastSent), time.Millisecond)
		}
		doc.current = true
	}
	c.reports[path] = errorsAmong(report.Diagnostics)
	c.lastReport = time.Now()
}

// lateReport names a report that came after its text had been replaced.
type lateReport struct {
	path    string
	version int
}

// gather brings the reports on the open documents up to date. With all false, those that are current and
// have no errors are left alone.
func (c *client) gather(ctx context.Context, all bool) error {
	if err := c.awaitReports(ctx); err != nil {
		return err
	}
	c.mu.Lock()
	method := c.method
	var wanted []string
	for path, doc := range c.documents {
		if all || !doc.current || len(c.reports[path]) > 0 {
			wanted = append(wanted, path)
		}
	}
	c.mu.Unlock()
	if method == listen {
		return nil
	}
	errs := make(chan error, len(wanted))
	for _, path := range wanted {
		go func() { errs <- c.askAbout(ctx, method, path) }()
	}
	var first error
	for range wanted {
		if err := <-errs; err != nil && first == nil {
			first = err
		}
	}
	return first
}

// awaitReports waits for a server that cannot be asked. It returns at once for one that can, also if it offers that meanwhile.
func (c *client) awaitReports(ctx context.Context) error {
	began := time.Now()
	for {
		wait := c.timeToWait(began)
		if wait <= 0 {
			return nil
		}
		select {
		case <-c.changed:
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.life.Done():
			return context.Cause(c.life)
		}
	}
}

func (c *client) timeToWait(began time.Time) time.Duration {
	// longestWork bounds the wait for work that may have nothing to do with diagnostics, such as indexing.
	const longestWork = 30 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.method != listen || time.Since(began) > longestWork {
		return 0
	}
	if len(c.busy) > 0 {
		c.lastReport = time.Now() // its results may follow the end of the work
		return silence
	}
	latest := began
	if c.lastReport.After(began) {
		latest = c.lastReport
	}
	patience := silence
	if c.silences > 0 {
		patience = min(silence, max(shortSilence, 2*c.slowest))
	}
	ranOut := false
	for _, doc := range c.documents {
		if !doc.current && !doc.passedOver {
			if wait := time.Until(latest.Add(patience)); wait > 0 {
				return wait
			}
			doc.passedOver, ranOut = true, true
		}
	}
	if ranOut {
		c.silences++
	}
	return time.Until(latest.Add(quiet))
}

// refusal returns why the server would not check a document, or "".
func (c *client) refusal(path string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if doc := c.documents[path]; doc != nil && !doc.current {
		return doc.refusal
	}
	return ""
}

// isMute reports whether the server has let several waits run out, and has never reported on anything.
func (c *client) isMute() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.method == listen && c.silences > 2 && c.slowest == 0
}

// askAbout gets a document's errors. One that the server will not speak of, as it belongs to no package, stays not current.
func (c *client) askAbout(ctx context.Context, how method, path string) error {
	const tries = 5
	request := c.askStandard
	if how == askTSServer {
		request = c.askTSServer
	}
	var found []diagnostic
	var err error
	for try := range tries {
		found, err = request(ctx, path)
		refusal, refused := errors.AsType[*rpcError](err)
		if !refused {
			break
		}
		found, err = nil, nil
		c.mu.Lock()
		c.documents[path].refusal = refusal.Message
		c.mu.Unlock()
		if refusal.Code != codeContentModified && refusal.Code != codeServerCancelled {
			break
		}
		time.Sleep(time.Duration(try) * 50 * time.Millisecond)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.documents[path].current = found != nil
	c.reports[path] = found
	return err
}

func (c *client) askStandard(ctx context.Context, path string) ([]diagnostic, error) {
	var report struct{ Items []wireDiagnostic }
	if err := c.call(ctx, "textDocument/diagnostic", object{"textDocument": object{"uri": uriOf(path)}}, &report); err != nil {
		return nil, err
	}
	return errorsAmong(report.Items), nil
}

func (c *client) askTSServer(ctx context.Context, path string) ([]diagnostic, error) {
	found := []diagnostic{}
	for _, request := range []string{"syntacticDiagnosticsSync", "semanticDiagnosticsSync"} {
		var reply struct {
			Body []struct {
				Start          struct{ Line, Offset int }
				Code           int
				Text, Category string
			}
		}
		params := object{"command": tsserverCommand, "arguments": []any{request, object{"file": uriOf(path)}}}
		if err := c.call(ctx, "workspace/executeCommand", params, &reply); err != nil {
			return nil, err
		}
		for _, d := range reply.Body {
			if d.Category == "error" {
				found = append(found, diagnostic{d.Start.Line, d.Start.Offset, strconv.Itoa(d.Code), d.Text})
			}
		}
	}
	return found, nil
}

// fileErrors is what is known of one file.
type fileErrors struct {
	errors []diagnostic
	// version is 0 for a file that is not open.
	version int
	// current is false if the server has not spoken of this version.
	current bool
}

// snapshot returns what is known of each open document and, from a server that cannot be asked, of each
// other file that it has reported on.
func (c *client) snapshot() (files map[string]fileErrors, listens bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	files = map[string]fileErrors{}
	if c.method == listen {
		for path, found := range c.reports {
			files[path] = fileErrors{errors: found, current: true}
		}
	}
	for path, doc := range c.documents {
		files[path] = fileErrors{c.reports[path], doc.version, doc.current}
	}
	return files, c.method == listen
}

// takeLateReports returns the reports that came too late to be current, and forgets them.
func (c *client) takeLateReports() map[lateReport][]diagnostic {
	c.mu.Lock()
	defer c.mu.Unlock()
	late := c.lateReports
	c.lateReports = map[lateReport][]diagnostic{}
	return late
}

// without returns the errors that are not among old. They are compared without their places, since lines move.
func without(now, old []diagnostic) (fresh []diagnostic) {
	type kind struct{ code, message string }
	left := map[kind]int{}
	for _, d := range old {
		left[kind{d.code, d.message}]++
	}
	// Of several that are alike, one that has kept its line is the likeliest to be old.
	stayed := map[diagnostic]bool{}
	for _, d := range old {
		stayed[d] = true
	}
	var moved []diagnostic
	for _, d := range now {
		if k := (kind{d.code, d.message}); stayed[d] && left[k] > 0 {
			left[k]--
		} else {
			moved = append(moved, d)
		}
	}
	for _, d := range moved {
		if k := (kind{d.code, d.message}); left[k] > 0 {
			left[k]--
		} else {
			fresh = append(fresh, d)
		}
	}
	return fresh
}
