package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

// maxLive is how many bytes of a running call's output are kept.
const maxLive = 32 << 10

// State is how far a [Call] has come.
type State int

// The states.
const (
	Running State = iota
	Done
	Failed
	Denied
)

// Tools is what the tools say of themselves. A transcript knows no tool by name: it draws each call by its
// tool's [tool.View] and effects. A nil Tools knows none.
type Tools struct {
	ByName map[string]tool.Tool
	// Root and Dir are those of the session's calls.
	Root, Dir string
}

// View returns how a tool's calls are shown. It always has a title.
func (t *Tools) View(name string) tool.View {
	var view tool.View
	if t != nil {
		view = t.ByName[name].View
	}
	view.Title = cmp.Or(view.Title, name)
	return view
}

func (t *Tools) effects(name string, args json.RawMessage) []tool.Effect {
	if t == nil || t.ByName[name].Effects == nil {
		return nil
	}
	// A call with bad arguments has no effects, and its result says why.
	effects, _ := t.ByName[name].Effects(tool.Call{Name: name, Args: args, Root: t.Root, Dir: t.Dir})
	// These say what the call may do, and not what it is about.
	return slices.DeleteFunc(effects, func(e tool.Effect) bool { return e.Kind == tool.Use || e.Kind == tool.Control })
}

// Call is a use of a tool, with the calls that it made in turn.
type Call struct {
	Tools        *Tools
	Name, Caller string
	Args         json.RawMessage
	State        State
	// Output is the live output, and then the result as the model got it.
	Output, Diff string
	Duration     time.Duration
	ExitCode     int
	Children     []*Call
	// Arriving says that the model is still writing the call. Output is then its latest long argument.
	Arriving bool

	// described is worked out when the call is first shown.
	described *description
	// checklist is the structured result of a [tool.Checklist].
	checklist json.RawMessage
	// dropped counts the lines of live output that are no longer kept.
	dropped int
}

// description is what a call's arguments say about it.
type description struct {
	subject string
	// link is the one file or address that the call is about, if there is one.
	link        string
	runsCommand bool
}

func (c *Call) view() tool.View { return c.Tools.View(c.Name) }

// Title returns the tool's name for a person, such as "Edit".
func (c *Call) Title() string { return plain.Line(c.view().Title) }

// SetArgs replaces the arguments, as a gate may have.
func (c *Call) SetArgs(args json.RawMessage) { c.Args, c.described = args, nil }

// Progress adds live output.
func (c *Call) Progress(text string) {
	c.Output += text
	cut := max(len(c.Output)-maxLive, 0)
	c.dropped += strings.Count(c.Output[:cut], "\n")
	c.Output = c.Output[cut:]
}

// Restart forgets the live output.
func (c *Call) Restart() { c.Output, c.dropped = "", 0 }

// Finish gives the call its result. Of a structured one, which may be large, it keeps only what is shown.
func (c *Call) Finish(output string, structured json.RawMessage, failed, denied bool) {
	c.State, c.Output, c.dropped = Done, output, 0
	if denied {
		c.State = Denied
	} else if failed {
		c.State = Failed
	}
	if c.view().Format == tool.Checklist {
		c.checklist = structured
	}
}

// result returns the output without what is meant for the model alone.
func (c *Call) result() string {
	if c.State == Running {
		return plain.Redrawn(c.Output)
	}
	text := c.Output
	if c.State == Denied {
		text = strings.TrimPrefix(text, c.Name+" was denied: ")
		return strings.Replace(text, "the user refused it", "You refused it", 1)
	}
	if c.State == Failed || c.ExitCode != 0 {
		text, _, _ = strings.Cut(text, "\n\nHint: ")
	}
	if c.ExitCode != 0 { // the title says it
		text = strings.TrimSuffix(text, fmt.Sprintf("[exit code %d]", c.ExitCode))
	}
	if show := c.view().Text; show != nil {
		text = show(text)
	}
	return text
}

// cause shortens the text of a failed call to what went wrong, without what the model should do about it.
func (c *Call) cause(text string) string {
	switch {
	case strings.HasPrefix(text, "invalid arguments for "+c.Name+":"):
		return "The model gave invalid arguments"
	case strings.HasPrefix(text, "unknown tool "), strings.HasPrefix(text, "not run: "): // the host's own errors
		text, _, _ = strings.Cut(text, "; ")
		return strings.Replace(text, "your reply", "the model's reply", 1)
	case c.view().Failure != nil:
		return c.view().Failure(text)
	}
	return text
}

// Subject returns what the call is about, in one line: its command, its files, or else its arguments.
func (c *Call) Subject() string { return c.describe().subject }

// RunsCommand reports whether the call runs a shell command.
func (c *Call) RunsCommand() bool { return c.describe().runsCommand }

func (c *Call) describe() *description {
	if c.described != nil {
		return c.described
	}
	d := &description{}
	var args map[string]json.RawMessage
	_ = json.Unmarshal(c.Args, &args) // arguments that are no object are shown as they came
	var effects []tool.Effect
	if !c.Arriving {
		effects = c.Tools.effects(c.Name, c.Args)
	}
	parts := stringArgs(args, "pattern", "query")
	if len(effects) == 0 {
		parts = stringArgs(args, "action", "name", "kind", "command", "pattern", "query", "path", "url", "prompt", "text", "code")
	}
	for _, effect := range effects {
		target := effect.Target
		if effect.Kind == tool.Read || effect.Kind == tool.Write {
			target = plain.Relative(c.Tools.Dir, target)
		}
		if !slices.Contains(parts, target) && (target != "." || len(parts) == 0 && effect.Kind != tool.Write) {
			parts = append(parts, target)
		}
		d.runsCommand = d.runsCommand || effect.Kind == tool.Exec
	}
	if len(effects) > 0 && len(parts) == 1 && !d.runsCommand && c.view().Format != tool.Search {
		d.link = effects[0].Target
	}
	text := strings.Join(parts, " · ")
	if text == "" && (len(args) > 0 || args == nil) && c.view().Title == c.Name {
		text = string(c.Args)
	}
	d.subject = plain.Line(text[:styled.Fit(text, 1000)])
	c.described = d
	return d
}

// stringArgs returns those of the named arguments that are strings with something in them.
func stringArgs(args map[string]json.RawMessage, names ...string) (values []string) {
	for _, name := range names {
		var value string
		if json.Unmarshal(args[name], &value) == nil && value != "" {
			values = append(values, value)
		}
	}
	return values
}

// isLookup reports whether the call takes one row while folded: what it read matters to the model alone.
func (c *Call) isLookup() bool {
	format := c.view().Format
	return c.State <= Done && len(c.Children) == 0 && (format == tool.Lookup || format == tool.Search)
}
