package codemode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"kcode.invalid/kcode.git/codemode/internal/catalog"
	"kcode.invalid/kcode.git/core/support/rawjson"
	"kcode.invalid/kcode.git/core/support/schema"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	runName    = "run_typescript"
	searchName = "search_tools"

	runSchema = `{"type":"object","properties":{"code":{"type":"string","description":"The body of an async TypeScript ` +
		`function"}},"required":["code"]}`

	searchSchema = `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"Keywords, or a tool's or source's name"},` +
		`"source":{"type":"string","description":"Search only this source"},` +
		`"detail":{"type":"string","enum":["summary","typescript"],"description":"typescript adds the input and output types"},` +
		`"limit":{"type":"integer","minimum":1,"maximum":8,"default":5}},"required":["query"]}`

	maxQuery = 256
	// maxSourceList bounds, in characters, the source names in a description, however many there are.
	maxSourceList = 400
)

// Tools returns run_typescript and search_tools. The first one's description names the sources that
// the engine has now.
func (e *Engine) Tools() []tool.Tool {
	var names []string
	e.mu.Lock()
	for _, s := range e.sources {
		names = append(names, s.Name)
	}
	e.mu.Unlock()
	tools := []tool.Tool{{
		Name: runName, Description: e.describe(names, ""), Schema: json.RawMessage(runSchema),
		View:  tool.View{Title: "Script", Text: scriptReport},
		Hints: json.RawMessage(`{"readOnlyHint":false,"destructiveHint":true,"idempotentHint":false,"openWorldHint":true}`),
		Run:   checked(runSchema, e.runTool),
	}}
	if e.noSearch {
		return tools
	}
	return append(tools, tool.Tool{
		Name:        searchName,
		View:        tool.View{Title: "Find tools", Format: tool.Search},
		Description: `Find the tools that run_typescript can call. Use detail "typescript" to get a tool's types before you first call it.`,
		Schema:      json.RawMessage(searchSchema), ReadOnly: true,
		Hints: json.RawMessage(`{"readOnlyHint":true,"destructiveHint":false,"idempotentHint":true,"openWorldHint":false}`),
		Run:   checked(searchSchema, e.searchTool),
	})
}

func (e *Engine) describe(sources []string, more string) string {
	text := "Run TypeScript that calls tools, to chain, loop over or filter many calls in one step. " +
		"The code is the body of an async function: use await, and return a small JSON value. " +
		"Call a tool as `await tools.SOURCE.TOOL({...})`, or `tools.SOURCE[\"odd-name\"]`; Promise.all runs calls at once. " +
		"A call resolves to {content: [{type, text}], structuredContent?} and rejects with ToolCallError {code, message}. " +
		"console.log is returned too. There are no imports, timers, network or files, and no state between runs. " +
		fmt.Sprintf("A run may make %d calls, in %g s.", e.limits.MaxToolCalls, float64(e.limits.WallTimeMs)/1000) + more
	if e.noSearch {
		text += " Object.keys(tools.SOURCE) lists a source's tools."
	} else {
		text += " Find tools with search_tools."
	}
	if len(sources) > 0 {
		slices.Sort(sources)
		text += " Sources: " + catalog.Cut(strings.Join(slices.Compact(sources), ", "), maxSourceList)
	}
	return text
}

// checked is [tool.Func] for a caller that does not validate arguments.
func checked[Args any](
	rawSchema string, run func(context.Context, tool.Call, Args) (tool.Result, error),
) func(context.Context, tool.Call) (tool.Result, error) {
	compiled := sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile([]byte(rawSchema)) })
	return func(ctx context.Context, call tool.Call) (tool.Result, error) {
		if len(call.Args) == 0 {
			call.Args = json.RawMessage("{}")
		}
		s, err := compiled()
		if err == nil {
			call.Args, err = s.Arguments(call.Args)
		}
		if err != nil {
			return tool.Result{}, fmt.Errorf("invalid arguments for %s: %w", call.Name, err)
		}
		return tool.Func(run)(ctx, call)
	}
}

func (e *Engine) runTool(ctx context.Context, call tool.Call, args struct{ Code string }) (tool.Result, error) {
	result := e.run(ctx, args.Code, call.OnProgress)
	return textAndData(result, result.Diagnostic), nil
}

type searchArgs struct {
	catalog.Query
	Limit float64
}

func (e *Engine) searchTool(ctx context.Context, _ tool.Call, args searchArgs) (tool.Result, error) {
	q := args.Query
	q.Query, q.Limit = strings.TrimSpace(q.Query), cmp.Or(int(args.Limit), 5)
	if n := utf8.RuneCountInString(q.Query); n < 1 || n > maxQuery {
		return tool.Result{}, fmt.Errorf("invalid arguments for %s: query must have 1 to %d characters, not %d", searchName, maxQuery, n)
	}
	c, err := e.catalog(ctx)
	if err != nil {
		return tool.Result{}, err
	}
	found := struct {
		catalog.Page
		Diagnostic *Diagnostic `json:"diagnostic,omitempty"`
	}{Page: c.Search(q)}
	if s := c.Source(q.Source); s != nil && s.Err != nil {
		found.Diagnostic = unavailable(searchUnavailable, s)
		found.Diagnostic.Source = s.Name
	}
	return textAndData(found, found.Diagnostic), nil
}

// textAndData gives an object both as text and as data, since clients differ in which they read.
func textAndData(object any, failure *Diagnostic) tool.Result {
	data := rawjson.Of(object)
	return tool.Result{Text: string(data), Structured: data, IsError: failure != nil}
}
