// Package hook parses and checks the [[hooks]] of the settings.
package hook

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/suggest"
)

// The sources. OnTrigger is followed by a name.
const (
	OnFiles        = "fs:file-changed"
	OnTimer        = "timer:cron"
	OnTurnFinished = "app:turn-finished"
	OnWorktree     = "worktree:create"
	OnTrigger      = "webhook:"
)

const (
	defaultPerHour = 60
	defaultRounds  = 100
)

// SourcePrefix starts the source of the events of all that a hook does. Its name follows.
const SourcePrefix = "hook:"

// Hook is an entry of the settings with its defaults filled in and a name that no other has. It never changes.
type Hook struct {
	config.Hook
	// Mistake keeps the hook from firing.
	Mistake error
	// Timer is its Schedule, and URL its Webhook.
	Timer schedule.Schedule
	URL   *url.URL
	// With neither NewSession nor SessionTitle, it uses the active session.
	NewSession   bool
	SessionTitle string

	glob string
}

// IsEnabled is true unless the settings say otherwise.
func (h *Hook) IsEnabled() bool { return h.Enabled == nil || *h.Enabled }

// Works reports whether the hook can fire.
func (h *Hook) Works() bool { return h.IsEnabled() && h.Mistake == nil }

// Submits reports whether the hook gives a session something, and does not only post.
func (h *Hook) Submits() bool { return h.Prompt+h.Run != "" }

// Matches reports whether the filter covers a path from the project's root.
func (h *Hook) Matches(file string) bool { return doublestar.MatchUnvalidated(h.glob, file) }

// Source returns that of the hook's events.
func (h *Hook) Source() string { return SourcePrefix + h.Name }

// Set is all the hooks of the settings, in their order.
type Set []*Hook

// On returns the working hooks on one source.
func (s Set) On(source string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(h *Hook) bool { return !h.Works() || !strings.EqualFold(h.On, source) })
}

// Named returns the working hook of that name, or nil.
func (s Set) Named(name string) *Hook {
	if i := slices.IndexFunc(s, func(h *Hook) bool { return h.Works() && h.Name == name }); i >= 0 {
		return s[i]
	}
	return nil
}

// Triggers returns, sorted, the names that the working hooks answer to.
func (s Set) Triggers() (names []string) {
	for _, h := range s {
		if name, ok := strings.CutPrefix(h.On, OnTrigger); ok && h.Works() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Mistakes returns those of the enabled hooks, each with its file and line.
func (s Set) Mistakes() (mistakes []error) {
	for _, h := range s {
		if h.Mistake != nil {
			mistakes = append(mistakes, h.Mistake)
		}
	}
	return mistakes
}

// TriggerSource returns the source that a trigger's name stands for. The name may have the prefix already.
func TriggerSource(name string) string {
	return OnTrigger + strings.TrimPrefix(plain.Line(name), OnTrigger)
}

// Parse returns the hooks of the settings, those with a mistake too.
func Parse(cfg *config.Config) (hooks Set) {
	taken := map[string]bool{}
	for _, entry := range cfg.Hooks {
		h := &Hook{Hook: entry}
		h.fill()
		for name, n := h.Name, 2; taken[h.Name]; n++ {
			h.Name = fmt.Sprintf("%s#%d", name, n)
		}
		taken[h.Name] = true
		if key, err := h.parse(); err != nil && h.IsEnabled() {
			h.Mistake = fmt.Errorf("hook %q: %w", h.Name, err)
			if h.Where != nil {
				h.Mistake = fmt.Errorf("%s: %w", h.Where(key), h.Mistake)
			}
		}
		hooks = append(hooks, h)
	}
	return hooks
}

func (h *Hook) fill() {
	for _, text := range []*string{&h.On, &h.Filter, &h.Schedule, &h.Prompt, &h.Run, &h.Webhook, &h.Session} {
		*text = strings.TrimSpace(*text)
	}
	if kind, name, ok := strings.Cut(h.On, ":"); ok && strings.EqualFold(kind+":", OnTrigger) {
		h.On = OnTrigger + plain.Line(name)
	} else {
		h.On = strings.ToLower(h.On)
	}
	h.Name = cmp.Or(plain.Line(h.Name), plain.Line(h.On), "unnamed")
	h.Session = cmp.Or(h.Session, "active")
	h.Concurrency = cmp.Or(strings.ToLower(h.Concurrency), "queue")
	h.MaxPerHour = cmp.Or(max(h.MaxPerHour, 0), defaultPerHour)
	h.MaxRounds = cmp.Or(h.MaxRounds, defaultRounds)
}

// parse returns the first mistake, and the key that has it.
func (h *Hook) parse() (key string, _ error) {
	for _, part := range []struct {
		key   string
		parse func() error
	}{
		{"on", h.checkSource}, {"filter", h.parseFilter}, {"schedule", h.parseSchedule}, {"run", h.checkAction},
		{"webhook", h.parseWebhook}, {"session", h.parseSession},
		{"allow", func() error { _, err := access.ParseRules(h.Allow); return err }},
	} {
		if err := part.parse(); err != nil {
			return part.key, err
		}
	}
	return "", nil
}

func (h *Hook) checkSource() error {
	sources := []string{OnFiles, OnTimer, OnTurnFinished, OnWorktree, OnTrigger + "NAME"}
	switch {
	case h.On == "":
		return fmt.Errorf("it does not say when to fire; set `on` to one of %s", strings.Join(sources, ", "))
	case h.On == OnTrigger:
		return errors.New(`its trigger has no name; write on = "webhook:deploy-done" for ` + "`kcode trigger deploy-done`")
	case strings.HasPrefix(h.On, OnTrigger) || slices.Contains(sources, h.On):
		return nil
	}
	return fmt.Errorf("unknown source %q%s; `on` is one of %s", h.On, suggest.Hint(h.On, sources), strings.Join(sources, ", "))
}

// parseFilter reads a glob as .gitignore does: one with no slash fits a name in any folder, and one
// that fits a folder covers all in it.
func (h *Hook) parseFilter() error {
	glob := strings.TrimSuffix(cmp.Or(h.Filter, "**"), "/")
	switch {
	case h.Filter != "" && h.On != OnFiles:
		return fmt.Errorf("a filter works only with on = %q", OnFiles)
	case glob == "" || path.IsAbs(glob) || glob[0] == '~' || slices.Contains(strings.Split(glob, "/"), ".."):
		return fmt.Errorf(`the filter %q must start from the project's folder, as "src/**/*.rs" does`, h.Filter)
	case glob[0] == '!':
		return fmt.Errorf(`the filter %q cannot be negated; name what should fire, as in "{src,tests}/**"`, h.Filter)
	case strings.Contains(glob, `\*`):
		return fmt.Errorf("the filter %q has a backslash; separate folders with /", h.Filter)
	case !doublestar.ValidatePattern(glob):
		return fmt.Errorf("the filter %q is not a glob; close each [ and {", h.Filter)
	case !strings.Contains(glob, "/"):
		glob = "**/" + glob
	}
	h.glob = strings.TrimPrefix(glob, "./")
	if !strings.HasSuffix(glob, "*") {
		h.glob += "/**" // which also fits the name itself
	}
	return nil
}

func (h *Hook) parseSchedule() (err error) {
	switch {
	case h.On != OnTimer && h.Schedule != "":
		return fmt.Errorf("a schedule works only with on = %q", OnTimer)
	case h.On == OnTimer && h.Schedule == "":
		return errors.New(`it has no schedule; add one such as schedule = "0 9 * * 1-5" or schedule = "30m"`)
	case h.On == OnTimer:
		h.Timer, err = schedule.Parse(h.Schedule)
	}
	return err
}

func (h *Hook) checkAction() error {
	switch {
	case !h.Submits() && h.Webhook == "":
		return errors.New("it does nothing; give it a prompt, a slash command to run, or a webhook")
	case h.Prompt != "" && h.Run != "":
		return errors.New("it has both prompt and run; keep one, or make two hooks")
	case h.Run != "" && (CommandName(h.Run) == "" || strings.Contains(CommandName(h.Run), "/")):
		return fmt.Errorf(`run is %q, but must be a slash command such as "/review"; for a shell command, ask for it in a prompt`, h.Run)
	}
	return nil
}

// CommandName returns the name of the slash command that a line, which must not be blank, runs.
func CommandName(line string) string {
	name, ok := strings.CutPrefix(strings.Fields(line)[0], "/")
	if !ok {
		return ""
	}
	return name
}

func (h *Hook) parseWebhook() (err error) {
	if h.Webhook == "" {
		return nil
	}
	h.URL, err = url.Parse(h.Webhook)
	if err != nil || h.URL.Host == "" || h.URL.Scheme != "http" && h.URL.Scheme != "https" {
		// The text may hold a secret, so the message does not repeat it.
		return errors.New(`its webhook must be an address such as "https://chat.example.com/hook"`)
	}
	return nil
}

func (h *Hook) parseSession() error {
	switch kind, title, _ := strings.Cut(h.Session, ":"); {
	case strings.EqualFold(h.Session, "active"):
	case strings.EqualFold(h.Session, "new"):
		h.NewSession = true
	case strings.EqualFold(kind, "title") && plain.Line(title) != "":
		h.SessionTitle = plain.Line(title)
	default:
		return fmt.Errorf(`session is %q, but must be "active", "new" or "title:TITLE"`, h.Session)
	}
	return nil
}
