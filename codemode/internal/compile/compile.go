// Package compile turns a script's TypeScript into the JavaScript that the sandbox runs.
package compile

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// Position is a place in the submitted text. Both numbers count from 1, columns in UTF-16 units as
// TypeScript does. The zero value is no place.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// Error is why a script was refused.
type Error struct {
	Message string
	At      Position
	// Unsafe marks valid syntax that a script may not use.
	Unsafe bool
}

func (e *Error) Error() string { return e.Message }

// Program is a compiled script.
type Program struct {
	// JS is an expression whose value is the script as an async function.
	JS string

	lines     []string
	sourceMap []byte
}

// Script compiles code as the body of a strict async function. Its error is an [*Error].
//
// esbuild offers no syntax tree, so its scope analysis is put to work instead: free names are
// replaced by markers that the script cannot guess, and the output is searched for those.
func Script(code string) (*Program, error) {
	code = textfile.TrimBOM(code)
	if rest, ok := strings.CutPrefix(code, "#!"); ok {
		code = "//" + rest
	}
	if strings.HasPrefix(strings.TrimSpace(code), "```") {
		return nil, &Error{Message: "the code starts with a Markdown fence; send the TypeScript alone", At: Position{1, 1}}
	}
	marker := "$" + rand.Text()
	options := transformOptions()
	options.Sourcemap, options.SourcesContent = api.SourceMapExternal, api.SourcesContentExclude
	// With any name to replace, esbuild builds its table of globals anew, which doubles its work.
	if slices.ContainsFunc(append(forbiddenCalls(), "import", `\u`), func(word string) bool { return strings.Contains(code, word) }) {
		options.Define = map[string]string{"import.meta": marker + "import"}
		for _, name := range forbiddenCalls() {
			options.Define[name] = marker + name
		}
	}
	// The last line reads an enum, whose value is written in its place unless code closed the function.
	// It is a declaration so that it cannot complete an unfinished statement.
	scope := "$" + rand.Text()
	head := "const " + marker + `main = async function () { "use strict"; enum ` + scope + " { In = 1 }\n"
	tail := "\nconst " + marker + "end = " + scope + ".In }"
	out := api.Transform(head+code+tail, options)

	p := &Program{lines: splitLines(code), sourceMap: out.Map}
	js := string(out.Code)
	if len(out.Errors) > 0 {
		return nil, p.syntaxError(code, out.Errors[0])
	}
	if !strings.Contains(js, marker+"end = 1") {
		return nil, p.unbalanced(code)
	}
	if err := p.checkSafe(js, marker); err != nil {
		return nil, err
	}
	for _, name := range forbiddenCalls() {
		// What is left, such as `typeof require`, is harmless. The padding keeps the source map true.
		js = strings.ReplaceAll(js, marker+name, name+strings.Repeat(" ", len(marker)))
	}
	p.JS = `(function () { "use strict"; ` + js + "return " + marker + "main })()"
	return p, nil
}

func transformOptions() api.TransformOptions {
	return api.TransformOptions{
		Loader:        api.LoaderTS,
		Target:        api.ES2024,
		LogLevel:      api.LogLevelSilent,
		LegalComments: api.LegalCommentsNone,
		Supported:     map[string]bool{"dynamic-import": false},
	}
}

// syntaxError words esbuild's first complaint about the wrapped code.
func (p *Program) syntaxError(code string, m api.Message) *Error {
	if m.Location == nil {
		return &Error{Message: m.Text}
	}
	if m.Location.Line-1 > len(p.lines) {
		return p.unbalanced(code)
	}
	at := positionOf(m.Location)
	at.Line--
	if keyword, where := p.moduleKeyword(at); keyword != "" && strings.HasPrefix(m.Text, "Unexpected") {
		return refuse(keyword, where)
	}
	return &Error{Message: m.Text, At: at}
}

// unbalanced explains code that runs into its wrapper, by parsing it without one.
func (p *Program) unbalanced(code string) *Error {
	for _, m := range api.Transform(code, transformOptions()).Errors {
		if m.Location != nil && !strings.HasPrefix(m.Text, "Top-level") {
			return &Error{Message: m.Text, At: positionOf(m.Location)}
		}
	}
	last := len(p.lines)
	return &Error{Message: "the code is incomplete, or its braces do not match", At: Position{last, width(p.lines[last-1]) + 1}}
}
