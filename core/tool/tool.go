// Package tool defines what the agent can call. Built-ins, plugins, MCP servers and an embedder's
// Go functions all take this one shape.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"kcode.invalid/kcode.git/core/model"
)

// Tool is a function with a JSON Schema.
type Tool struct {
	// Name is the name that users see, such as "bash" or "github.create_issue".
	Name        string `json:"name"`
	Description string `json:"description"`
	// Source is who provides it: "builtin", "plugin:NAME", "mcp:SERVER" or "openapi:NAME". A host fills it in.
	Source string `json:"source"`
	// Schema describes the arguments. Nil takes any object.
	Schema json.RawMessage `json:"schema,omitempty"`
	// OutputSchema describes [Result.Structured], if it is known.
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	// LooseSchemas says that the schemas come from a description which the service may not keep to. No
	// result is held to OutputSchema, and a Schema that cannot be compiled leaves the arguments unchecked.
	LooseSchemas bool `json:"-"`
	// ReadOnly promises that a call changes nothing. Such calls need no approval and run in parallel.
	ReadOnly bool `json:"read_only"`
	// Delegates says that the tool does nothing itself but make calls, each of which is judged on its own.
	// It then needs no approval.
	Delegates bool `json:"-"`
	// Relays says that a call only stands for calls of other tools, which it makes in its caller's name.
	// Gates see those, and not the call itself. It counts for a built-in tool only.
	Relays bool `json:"-"`
	// FreeForm says that the tool's one argument is the string "input". A model that can write that as
	// plain text, with no JSON around it, is asked to.
	FreeForm bool `json:"-"`
	// Parallel lets neighbouring calls of this tool in one reply run side by side, though it is not read-only.
	Parallel bool `json:"-"`
	// Hints are unverified claims about the tool, such as MCP's annotations. They grant nothing.
	Hints json.RawMessage `json:"hints,omitempty"`
	// View says how its calls are shown to a person.
	View View `json:"-"`
	// Effects, if set, says what a call with valid arguments would read, write, run or fetch.
	// It must change nothing, and its error fails the call.
	Effects func(call Call) ([]Effect, error) `json:"-"`
	// Unconfined is set for a tool that runs its command in the sandbox when [Call.Confined] says so. It
	// returns the reason that a call gives for running outside, or "". It is for kcode's own modules.
	Unconfined func(call Call) string `json:"-"`
	// NeedsTrust marks a built-in tool through which changes or commands pass. A plugin may replace it only in a
	// trusted project. It is for kcode's own modules.
	NeedsTrust bool `json:"-"`
	// Sections gives, by name, the text of the system prompt's sections that are sent only with this tool.
	// It is for kcode's own modules.
	Sections map[string]string `json:"-"`
	// Keep says whether its results outlast a summary. It is for kcode's own modules.
	Keep Keep `json:"-"`
	// Preview, if set, returns a unified diff of what a call would change, for the user to approve.
	Preview func(ctx context.Context, call Call) string `json:"-"`
	// Run does the work, and must be safe for concurrent use. An error is reported to the caller as
	// an error result, so its text should say what to try next.
	Run func(ctx context.Context, call Call) (Result, error) `json:"-"`
}

// The callers that are not plugins. A plugin calls as "plugin:NAME".
const (
	ByModel    = "model"
	ByUser     = "user"
	ByCodeMode = "codemode"
)

// Call is one use of a tool. A caller sets Name, Args and Caller; a host fills in the rest.
type Call struct {
	Name string
	// Args is a JSON object.
	Args   json.RawMessage
	Caller string
	ID     string
	// Parent is the ID of the call that made this one.
	Parent string
	// Session is the session's ID, or empty outside one.
	Session string
	// Root is the project's folder, or the session's worktree. Dir is the folder at or below it that
	// relative paths start from. Both are absolute and resolved.
	Root, Dir string
	// MaxText, if not zero, is less than the constant [MaxText] and stands in its place, as the model's
	// window is small. A tool that can give its result in pages should fit one into it.
	MaxText int
	// OnProgress receives output while the call runs. It may be nil; see [Call.Progress].
	OnProgress func(text string)
	// Hidden reports whether the file at an absolute, resolved path must stay out of every result.
	// It may be nil; see [Call.Hides].
	Hidden func(path string) bool
	// Withheld reports whether the content of such a file needs an approval of its own, as that of
	// .env does. It may be nil; see [Call.Withholds].
	Withheld func(path string) bool
	// Effects is what [Tool.Effects] declared for these arguments. It is nil for a tool that declares nothing.
	Effects []Effect
	// Confined says that the call's command runs in the sandbox, which announces each of its changes to files.
	Confined bool
	// Environ, if not nil, is the environment that the call's command was approved with, and must run with.
	Environ []string
	// OnChange hears of each change to a file before it is made. It may be nil; see [Call.BeforeChange].
	OnChange func(path string) error
	// OnBuild hears of each change to build output before it is made. It may be nil; see [Call.BeforeBuild].
	OnBuild func(path string) error
	// OnMove hears of each rename before it is made. It may be nil; see [Call.BeforeMove].
	OnMove func(from, to string) error
	// ReadHashes is what the caller has seen of files in this session.
	ReadHashes ReadHashes
}

// Progress reports output to whoever watches the call.
func (c Call) Progress(text string) {
	if c.OnProgress != nil {
		c.OnProgress(text)
	}
}

// Hides reports whether the file at an absolute, resolved path must stay out of the result.
// It is for kcode's own modules, and may change in any release.
func (c Call) Hides(path string) bool { return c.Hidden != nil && c.Hidden(path) }

// BeforeChange must be called before the file or folder at an absolute, resolved path is made, changed
// or removed, so that undo can keep a copy. After an error the change must not be made.
// It is for kcode's own modules, and may change in any release.
func (c Call) BeforeChange(path string) error {
	if c.OnChange == nil {
		return nil
	}
	return c.OnChange(path)
}

// BeforeBuild takes the place of [Call.BeforeChange] for a file that seems to be build output. Undo keeps a copy in
// case it is not, but does not count it among the agent's changes.
// It is for kcode's own modules, and may change in any release.
func (c Call) BeforeBuild(path string) error {
	if c.OnBuild == nil {
		return nil
	}
	return c.OnBuild(path)
}

// BeforeMove takes the place of [Call.BeforeChange] for a rename, so that undo can move a folder or a
// large file back, with no copy of it. It is for kcode's own modules, and may change in any release.
func (c Call) BeforeMove(from, to string) error {
	if c.OnMove == nil {
		return nil
	}
	return c.OnMove(from, to)
}

// ErrTooLargeToKeep is wrapped by [Call.BeforeChange] and [Call.BeforeMove] when undo can keep no copy of
// what is about to be lost. With the user's consent the change may still be made, and undo then names the file.
// It is for kcode's own modules, and may change in any release.
var ErrTooLargeToKeep = errors.New("too large to keep a copy for undo")

// Withholds reports whether a call that reads many files must leave out the content of this one, and say so.
// It is for kcode's own modules, and may change in any release.
func (c Call) Withholds(path string) bool { return c.Withheld != nil && c.Withheld(path) }

// Result is what a call gave.
type Result struct {
	// Text is what the model reads.
	Text string `json:"text"`
	// Structured is the same outcome as JSON, for programs.
	Structured json.RawMessage `json:"structured"`
	IsError    bool            `json:"is_error"`
	Images     []model.Image   `json:"images,omitempty"`
	// Content is the array of MCP content blocks that Text and Images were made from, as the server
	// sent it. It is nil for a tool that no MCP server provides.
	Content json.RawMessage `json:"-"`
	// HTTP is set by a tool that stands for an HTTP request. A script reads it, as to page through a list.
	HTTP *HTTPResponse `json:"-"`
	// Diff is a unified diff of what changed. The user sees it; the model does not.
	Diff string `json:"diff,omitempty"`
	// Denied marks an error that a gate or the permission engine gave: the tool did not run.
	Denied bool `json:"denied,omitempty"`
	// ExitCode is that of the command which the call ran. A command that fails is no error of the tool.
	ExitCode int `json:"-"`
	// Changes lists the files that the call is known to have changed.
	Changes []Change `json:"-"`
	// Background is set if the call left a command running, and is closed when that has ended.
	Background <-chan struct{} `json:"-"`
}

// Failed reports whether the result is an error, or that of a command which exited non-zero.
func (r Result) Failed() bool { return r.IsError || r.ExitCode != 0 }

// HTTPResponse is what an answer to an HTTP request has besides its body.
type HTTPResponse struct {
	Status int `json:"status"`
	// Headers is by lower-case name.
	Headers map[string]string `json:"headers"`
}

// MaxText is the most of a [Result.Text], in bytes, that reaches the model. The host saves a longer
// one to a file, and gives the model its start, its end and the file's name.
// It is for kcode's own modules, and may change in any release.
const MaxText = 50_000

// Errorf returns an error result.
func Errorf(format string, args ...any) Result {
	return Result{Text: fmt.Sprintf(format, args...), IsError: true}
}

// Func adapts a function with typed arguments for [Tool.Run].
func Func[Args any](run func(ctx context.Context, call Call, args Args) (Result, error)) func(context.Context, Call) (Result, error) {
	return func(ctx context.Context, call Call) (Result, error) {
		var args Args
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return Result{}, fmt.Errorf("invalid arguments for %s: %w", call.Name, err)
		}
		return run(ctx, call, args)
	}
}
