// Package hookfile reads hooks in Claude Code's format, as a plugin or a settings file declares them.
// It runs nothing: see the package feature/hooks.
package hookfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// Event is a point at which hooks run.
type Event string

// The events that kcode raises.
const (
	SessionStart        Event = "SessionStart"
	UserPromptSubmit    Event = "UserPromptSubmit"
	UserPromptExpansion Event = "UserPromptExpansion"
	PreToolUse          Event = "PreToolUse"
	PermissionRequest   Event = "PermissionRequest"
	PostToolUse         Event = "PostToolUse"
	PostToolUseFailure  Event = "PostToolUseFailure"
	PostToolBatch       Event = "PostToolBatch"
	Stop                Event = "Stop"
	SubagentStart       Event = "SubagentStart"
	SubagentStop        Event = "SubagentStop"
	PreCompact          Event = "PreCompact"
	PostCompact         Event = "PostCompact"
	Notification        Event = "Notification"
	SessionEnd          Event = "SessionEnd"
)

// Events returns them all.
func Events() []Event {
	return []Event{
		SessionStart, UserPromptSubmit, UserPromptExpansion, PreToolUse, PermissionRequest, PostToolUse, PostToolUseFailure,
		PostToolBatch, Stop, SubagentStart, SubagentStop, PreCompact, PostCompact, Notification, SessionEnd,
	}
}

// isOfCall reports whether the event is about one tool call.
func (e Event) isOfCall() bool {
	return e == PreToolUse || e == PermissionRequest || e == PostToolUse || e == PostToolUseFailure
}

// takesMatcher is false for an event with nothing to match, whose hooks all run.
func (e Event) takesMatcher() bool { return e != UserPromptSubmit && e != PostToolBatch && e != Stop }

func (e Event) defaultTimeout() time.Duration {
	switch e {
	case UserPromptSubmit:
		return 30 * time.Second
	case SessionEnd:
		return 1500 * time.Millisecond
	default:
		return 10 * time.Minute
	}
}

const (
	// MaxHooks is how many one file may declare.
	MaxHooks = 500
	// maxTimeout bounds the time that a hook may ask for, and maxEndTimeout that of one which holds up an exit.
	maxTimeout    = time.Hour
	maxEndTimeout = time.Minute
)

// Hook is one command, with when it runs.
type Hook struct {
	Event Event
	// File is where it is declared.
	File string
	// Command is a shell command, or with Args, which may be empty but not nil, a program.
	Command string
	Args    []string
	Timeout time.Duration
	// Async runs it in the background. With Rewake, its exit code 2 then wakes the model.
	Async, Rewake bool
	// If is a permission rule in Claude Code's spelling that the call must match, or "".
	If string

	// A hook with neither names nor a pattern matches everything.
	names   []string
	pattern *regexp.Regexp
}

// Matches reports whether the hook's matcher takes any of the names that a thing goes by.
func (h Hook) Matches(names ...string) bool {
	switch {
	case h.pattern != nil:
		return slices.ContainsFunc(names, h.pattern.MatchString)
	case h.names != nil:
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(h.names, strings.ToLower(name)) })
	}
	return true
}

type group struct {
	Matcher string
	Hooks   []json.RawMessage
}

type handler struct {
	Type, Command, Shell, If string
	Args                     []string
	Async, AsyncRewake       bool
	// Timeout may be of any type, since a guard that runs with the usual one is better than none.
	Timeout any
}

// Parse returns the hooks that a file declares under each event's name. Any that kcode cannot run is left
// out, and skipped says why, in sentences with no full stop.
func Parse(file string, events map[string]json.RawMessage) (hooks []Hook, skipped []string) {
	for _, name := range slices.Sorted(maps.Keys(events)) {
		found, problems := parseEvent(file, eventNamed(name), events[name])
		hooks = append(hooks, found...)
		for _, problem := range problems {
			skipped = append(skipped, fmt.Sprintf("a hook for %.80q in %s is left out: %v", name, file, problem))
		}
	}
	if len(hooks) > MaxHooks {
		hooks, skipped = hooks[:MaxHooks], append(skipped, fmt.Sprintf("the hooks in %s past the limit of %d are left out", file, MaxHooks))
	}
	return hooks, slices.Compact(skipped)
}

// eventNamed takes a name in any letter case.
func eventNamed(name string) Event {
	for _, event := range Events() {
		if strings.EqualFold(strings.TrimSpace(name), string(event)) {
			return event
		}
	}
	return Event(name)
}

func parseEvent(file string, event Event, text json.RawMessage) (hooks []Hook, problems []error) {
	var groups []group
	if json.Unmarshal(text, &groups) != nil {
		return nil, []error{errors.New(`an event needs a list such as [{"matcher": "Bash", "hooks": [{"type": "command", "command": "…"}]}]`)}
	}
	if len(groups) > 0 && !slices.Contains(Events(), event) {
		var names []string
		for _, known := range Events() {
			names = append(names, string(known))
		}
		return nil, []error{errors.New("kcode has no such event" + suggest.Hint(string(event), names))}
	}
	for _, g := range groups {
		shared := Hook{Event: event, File: file}
		if err := shared.setMatcher(g.Matcher); err != nil {
			problems = append(problems, err)
			continue
		}
		if g.Hooks == nil {
			problems = append(problems, errors.New(`its commands must be in a list under "hooks"`))
		}
		for _, text := range g.Hooks {
			hook := shared
			if err := hook.setHandler(text); err != nil {
				problems = append(problems, err)
			} else {
				hooks = append(hooks, hook)
			}
		}
	}
	return hooks, problems
}

func (h *Hook) setMatcher(matcher string) (err error) {
	const ofNames = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-,| "
	matcher = strings.TrimSpace(matcher)
	switch {
	case matcher == "" || matcher == "*" || !h.Event.takesMatcher():
	case strings.Trim(matcher, ofNames) == "":
		h.names = []string{}
		for name := range strings.SplitSeq(strings.ReplaceAll(matcher, ",", "|"), "|") {
			h.names = append(h.names, strings.ToLower(strings.TrimSpace(name)))
		}
	default:
		if h.pattern, err = regexp.Compile(matcher); err != nil {
			return fmt.Errorf("its matcher %.80q is not a regular expression without lookaround or backreferences", matcher)
		}
	}
	return nil
}

func (h *Hook) setHandler(text json.RawMessage) error {
	var given handler
	if err := json.Unmarshal(text, &given); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			return fmt.Errorf("its %q cannot be a %s", strings.ToLower(wrong.Field), wrong.Value)
		}
		return fmt.Errorf("%.80s is not an object", bytes.Join(bytes.Fields(text), []byte(" ")))
	}
	switch kind := strings.ToLower(strings.TrimSpace(given.Type)); {
	case kind != "command" && kind != "":
		return fmt.Errorf(`kcode runs the type "command", and not %.40q`, given.Type)
	case strings.TrimSpace(given.Command) == "" || strings.ContainsRune(given.Command, 0):
		return errors.New("it has no command")
	case given.Shell != "" && given.Shell != "bash" && given.Shell != "sh":
		return fmt.Errorf("kcode runs hooks with bash, and not %.40q", given.Shell)
	case given.Args == nil && strings.Contains(given.Command, "${user_config."):
		return errors.New(`a shell command cannot name ${user_config.KEY}; use $CLAUDE_PLUGIN_OPTION_KEY, or "args"`)
	case given.If != "" && !h.Event.isOfCall():
		return errors.New(`it has an "if", which only a tool call can meet`)
	}
	if _, err := access.ParseClaudeRule(given.If, `its "if"`); given.If != "" && err != nil {
		return err
	}
	h.Command, h.Args, h.If = given.Command, given.Args, given.If
	h.Async, h.Rewake = given.Async || given.AsyncRewake, given.AsyncRewake
	h.Timeout = h.Event.defaultTimeout()
	if seconds, _ := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(given.Timeout)), 64); seconds > 0 {
		h.Timeout = time.Duration(min(seconds, maxTimeout.Seconds()) * float64(time.Second))
	}
	if h.Event == SessionEnd {
		h.Timeout, h.Async = min(h.Timeout, maxEndTimeout), false // nothing would be left to wait for it
	}
	return nil
}
