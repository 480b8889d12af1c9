package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/highlight"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// How much of a call is shown while it is folded.
const (
	foldedOutput   = 4
	foldedDiff     = 16
	foldedChildren = 5
	// maxLive is how many bytes of a running call's output are kept.
	maxLive = 32 << 10
)

// State is how far a [Call] has come.
type State int

// The states.
const (
	Running State = iota
	Done
	Failed
	Denied
)

// Call is a use of a tool, with the calls that it made in turn.
type Call struct {
	Name, Caller string
	Args         json.RawMessage
	State        State
	// Output is the live output, and then the result.
	Output, Diff string
	Duration     time.Duration
	ExitCode     int
	Children     []*Call

	subject *string
	// todos is the list that the todo tool returned.
	todos json.RawMessage
	// dropped counts the lines of live output that are no longer kept.
	dropped int
}

// Progress adds live output.
func (c *Call) Progress(text string) {
	c.Output += text
	cut := max(len(c.Output)-maxLive, 0)
	c.Output, c.dropped = c.Output[cut:], c.dropped+strings.Count(c.Output[:cut], "\n")
}

// Read takes what is shown from a structured result. The rest, which may be large, is not kept.
func (c *Call) Read(structured json.RawMessage) {
	switch c.Name {
	case "bash":
		var result struct {
			ExitCode int `json:"exit_code"`
		}
		_ = json.Unmarshal(structured, &result) // a call that did not run has none
		c.ExitCode = result.ExitCode
	case "todo":
		c.todos = structured
	}
}

// Finish gives the call its result.
func (c *Call) Finish(output string, failed, denied bool) {
	c.State, c.Output, c.dropped = Done, output, 0
	if denied {
		c.State = Denied
	} else if failed {
		c.State = Failed
	}
	if c.Name == "run_typescript" {
		c.Output = scriptReport(output)
	} else if c.ExitCode != 0 { // the title says it
		c.Output = strings.TrimSuffix(output, fmt.Sprintf("[exit code %d]", c.ExitCode))
	}
}

// Subject returns what the call is about, in one line: its command, its path, or else its arguments.
func (c *Call) Subject() string {
	if c.subject == nil {
		c.subject = new(subject(c.Args))
	}
	return *c.subject
}

func subject(raw json.RawMessage) string {
	var args map[string]json.RawMessage
	_ = json.Unmarshal(raw, &args) // arguments that are no object are shown as they came
	var parts []string
	for _, key := range []string{"action", "name", "kind", "command", "pattern", "query", "path", "url", "prompt", "text", "code"} {
		var value string
		if json.Unmarshal(args[key], &value) == nil && value != "" {
			parts = append(parts, value)
		}
	}
	text := strings.Join(parts, " · ")
	if text == "" && (len(args) > 0 || args == nil) {
		text = string(raw)
	}
	return styled.OneLine(text[:styled.Fit(text, 1000)])
}

// Arguments lays out a call's arguments in full, with strings as they read and not as JSON spells them.
func Arguments(raw json.RawMessage, width int) (lines []styled.Line) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return styled.Paragraphs(styled.Visible(string(raw)), styled.Style{}, width)
	}
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			break
		}
		text, language := string(value), "json"
		if value[0] == '"' && json.Unmarshal(value, &text) == nil {
			language = map[any]string{"command": "bash", "code": "typescript"}[key]
		}
		label := styled.Line{styled.Muted.Span(styled.OneLine(fmt.Sprint(key)) + ": ")}
		code := highlight.Lines(styled.Visible(strings.TrimRight(text, "\n")), language)
		if len(code) == 1 {
			lines = append(lines, append(label, code[0]...).Wrap(width)...)
			continue
		}
		lines = append(lines, label.Wrap(width)...)
		for _, line := range code {
			lines = append(lines, styled.Indent(line.Fold(width-2), styled.Gap(2), styled.Gap(2))...)
		}
	}
	return lines
}

// quiet reports whether the call takes one row while folded: what it read matters to the model alone.
func (c *Call) quiet() bool {
	reads := []string{"fs_read", "fs_list", "glob", "grep", "web_fetch", "skill", "search_tools"}
	return c.State <= Done && len(c.Children) == 0 && slices.Contains(reads, c.Name)
}

func (c *Call) title(width int, diff *highlight.Diff) styled.Line {
	mark := [...]styled.Span{styled.Accent.Decor("○ "), styled.Success.Decor("● "), styled.Error.Decor("✗ "), styled.Warning.Decor("⊘ ")}[c.State]
	var facts []styled.Line
	if c.ExitCode != 0 {
		mark, facts = styled.Error.Decor("✗ "), append(facts, styled.Line{styled.Error.Span(fmt.Sprint("exit ", c.ExitCode))})
	}
	note := func(text string) { facts = append(facts, styled.Line{styled.Faint.Span(text)}) }
	if diff != nil {
		facts = append(facts, diff.Stat())
	} else if output := strings.TrimSpace(c.Output); c.State == Done && c.quiet() && output != "" {
		if lines := strings.Count(output, "\n") + 1; lines > 1 {
			note(count(lines, "line"))
		} else { // such as "[no matches; …]"
			gist, _, _ := strings.Cut(strings.TrimPrefix(output[:min(len(output), 200)], c.Subject()+" "), "; ")
			note(plain.Clip(strings.Trim(gist, "[]"), 32))
		}
	}
	if len(c.Children) > 0 {
		note(count(len(c.Children), "call"))
	}
	if strings.HasPrefix(c.Caller, "plugin:") {
		note("by " + styled.OneLine(c.Caller))
	}
	if c.Duration >= time.Second && diff == nil && c.State != Denied { // those spent it waiting for the user
		note(c.Duration.Round(100 * time.Millisecond).String())
	}
	line := styled.Line{mark, styled.Text.Bold(styled.OneLine(c.Name))}
	if c.Name != "todo" && c.Subject() != "" {
		line = append(line, styled.Muted.Span(" "+c.Subject()))
	}
	if facts == nil {
		return line.Clip(width)
	}
	tail := append(styled.Line{{Text: "  "}}, styled.Join(styled.Faint.Span(" · "), facts...)...)
	return slices.Concat(line.Clip(max(width-tail.Width(), width/2)), tail).Clip(width)
}

func (c *Call) draw(width int, expanded bool) []styled.Line {
	var diff *highlight.Diff
	if c.Diff != "" {
		diff = highlight.ParseDiff(c.Diff)
	}
	title := c.title(width, diff)
	if c.quiet() && !expanded {
		return []styled.Line{title}
	}
	inner, bar := max(width-margin, 1), styled.Border.Decor("│ ")
	todos, isTodo := c.Todos()
	var body []styled.Line
	if expanded && diff == nil && !isTodo {
		body = styled.Indent(Arguments(c.Args, inner-2), bar, bar)
	}
	body = append(body, c.drawChildren(inner, expanded)...)
	switch {
	case diff != nil:
		limit := foldedDiff
		if expanded || diff.Len() == limit+1 {
			limit = math.MaxInt
		}
		body = append(body, diff.Lines(inner, limit)...)
		if diff.Len() > limit {
			body = append(body, more(diff.Len()-limit, "more line"))
		}
	case isTodo:
		body = append(body, todos.Lines(inner)...)
	default:
		body = append(body, styled.Indent(c.drawOutput(inner-2, expanded || c.Caller == tool.ByUser && c.State != Running), bar, bar)...)
	}
	return append([]styled.Line{title}, styled.Indent(body, styled.Gap(margin), styled.Gap(margin))...)
}

func more(n int, noun string) styled.Line {
	return styled.Line{styled.Faint.Decor("… " + count(n, noun))}
}

// fold keeps the first n lines, unless that would hide only one.
func fold(lines []styled.Line, n int, expanded bool) []styled.Line {
	if expanded || len(lines) <= n+1 {
		return lines
	}
	return append(lines[:n], more(len(lines)-n, "more line"))
}

func (c *Call) drawChildren(width int, expanded bool) (lines []styled.Line) {
	children := c.Children
	if hidden := len(children) - foldedChildren; !expanded && hidden > 0 {
		lines, children = append(lines, more(hidden, "earlier call")), children[hidden:]
	}
	for _, child := range children {
		switch {
		case expanded || child.Diff != "":
			lines = append(lines, child.draw(width, false)...)
		default:
			lines = append(lines, child.title(width, nil))
			lines = append(lines, styled.Indent(child.drawChildren(width-margin, false), styled.Gap(margin), styled.Gap(margin))...)
		}
	}
	return lines
}

// drawOutput shows, folded, the end of a command's or a running call's output and the start of any other.
func (c *Call) drawOutput(width int, expanded bool) []styled.Line {
	style := styled.Style{FG: [...]styled.Color{styled.Muted, styled.Muted, styled.Error, styled.Warning}[c.State]}
	if c.Name == "subagent" && c.State == Done {
		lines := markdown.Render(c.Output, width)
		for i, line := range lines {
			lines[i] = line.On(style)
		}
		return fold(lines, foldedOutput, expanded)
	}
	if expanded {
		return styled.Paragraphs(c.Output, style, width)
	}
	text := strings.Trim(styled.Clean(c.Output), "\n")
	if text == "" {
		return nil
	}
	all := strings.Split(text, "\n")
	hidden := len(all) - foldedOutput
	if hidden <= 1 {
		hidden = 0
	}
	rows := func(texts []string) (lines []styled.Line) {
		for _, text := range texts {
			line := styled.Line{style.Span(text)}
			if len(all) <= 2 { // most likely a sentence, such as the reason for a refusal
				lines = append(lines, line.Clip(3*width).Wrap(width)...)
			} else {
				lines = append(lines, line.Clip(width))
			}
		}
		return lines
	}
	switch {
	case hidden == 0:
		return rows(all)
	case c.State == Running || c.Name == "bash":
		return append([]styled.Line{more(hidden+c.dropped, "earlier line")}, rows(all[hidden:])...)
	}
	return append(rows(all[:foldedOutput]), more(hidden, "more line"))
}
