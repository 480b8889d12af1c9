package automation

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
	"kcode.invalid/kcode.git/core/internal/schedule"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/suggest"
)

// The sources. onTrigger is followed by a name.
const (
	onFiles        = "fs:file-changed"
	onTimer        = "timer:cron"
	onTurnFinished = "app:turn-finished"
	onWorktree     = "worktree:create"
	onTrigger      = "webhook:"
)

const (
	defaultPerHour = 60
	defaultRounds  = 100
)

// hook is an entry of the settings with its defaults filled in and a name that no other has. It never changes.
type hook struct {
	config.Hook
	// mistake keeps the hook from firing.
	mistake  error
	glob     string
	schedule schedule.Schedule
	target   target
	webhook  *url.URL
}

func (h *hook) enabled() bool { return h.Enabled == nil || *h.Enabled }
func (h *hook) works() bool   { return h.enabled() && h.mistake == nil }

// submits reports whether the hook gives a session something, and does not only post.
func (h *hook) submits() bool { return h.Prompt+h.Run != "" }

func (h *hook) matches(file string) bool { return doublestar.MatchUnvalidated(h.glob, file) }

// Check returns the mistakes in the enabled hooks, each with its file and line.
func Check(cfg *config.Config) (mistakes []error) {
	for _, h := range parseHooks(cfg) {
		if h.mistake != nil {
			mistakes = append(mistakes, h.mistake)
		}
	}
	return mistakes
}

func parseHooks(cfg *config.Config) (hooks []*hook) {
	taken := map[string]bool{}
	for _, entry := range cfg.Hooks {
		h := &hook{Hook: entry}
		h.fill()
		for name, n := h.Name, 2; taken[h.Name]; n++ {
			h.Name = fmt.Sprintf("%s#%d", name, n)
		}
		taken[h.Name] = true
		if key, err := h.parse(); err != nil && h.enabled() {
			h.mistake = fmt.Errorf("hook %q: %w", h.Name, err)
			if h.Where != nil {
				h.mistake = fmt.Errorf("%s: %w", h.Where(key), h.mistake)
			}
		}
		hooks = append(hooks, h)
	}
	return hooks
}

func (h *hook) fill() {
	for _, text := range []*string{&h.On, &h.Filter, &h.Schedule, &h.Prompt, &h.Run, &h.Webhook, &h.Session} {
		*text = strings.TrimSpace(*text)
	}
	if kind, name, ok := strings.Cut(h.On, ":"); ok && strings.EqualFold(kind+":", onTrigger) {
		h.On = onTrigger + plain.Line(name)
	} else {
		h.On = strings.ToLower(h.On)
	}
	h.Name = cmp.Or(plain.Line(h.Name), plain.Line(h.On), "unnamed")
	h.Session, h.Concurrency = cmp.Or(h.Session, "active"), cmp.Or(strings.ToLower(h.Concurrency), "queue")
	h.MaxPerHour, h.MaxRounds = cmp.Or(max(h.MaxPerHour, 0), defaultPerHour), cmp.Or(h.MaxRounds, defaultRounds)
}

// parse returns the first mistake, and the key that has it.
func (h *hook) parse() (key string, _ error) {
	for _, part := range []struct {
		key   string
		parse func() error
	}{
		{"on", h.checkSource}, {"filter", h.parseFilter}, {"schedule", h.parseSchedule}, {"run", h.checkAction},
		{"webhook", h.parseWebhook}, {"session", h.parseSession},
		{"allow", func() error { _, err := permission.ParseRules(h.Allow); return err }},
	} {
		if err := part.parse(); err != nil {
			return part.key, err
		}
	}
	return "", nil
}

func (h *hook) checkSource() error {
	sources := []string{onFiles, onTimer, onTurnFinished, onWorktree, onTrigger + "NAME"}
	switch {
	case h.On == "":
		return fmt.Errorf("it does not say when to fire; set `on` to one of %s", strings.Join(sources, ", "))
	case h.On == onTrigger:
		return errors.New(`its trigger has no name; write on = "webhook:deploy-done" for ` + "`kcode trigger deploy-done`")
	case strings.HasPrefix(h.On, onTrigger) || slices.Contains(sources, h.On):
		return nil
	}
	return fmt.Errorf("unknown source %q%s; `on` is one of %s", h.On, suggest.Hint(h.On, sources), strings.Join(sources, ", "))
}

// parseFilter reads a glob as .gitignore does: one with no slash fits a name in any folder, and one
// that fits a folder covers all in it.
func (h *hook) parseFilter() error {
	glob := strings.TrimSuffix(cmp.Or(h.Filter, "**"), "/")
	switch {
	case h.Filter != "" && h.On != onFiles:
		return fmt.Errorf("a filter works only with on = %q", onFiles)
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

func (h *hook) parseSchedule() (err error) {
	switch {
	case h.On != onTimer && h.Schedule != "":
		return fmt.Errorf("a schedule works only with on = %q", onTimer)
	case h.On == onTimer && h.Schedule == "":
		return errors.New(`it has no schedule; add one such as schedule = "0 9 * * 1-5" or schedule = "30m"`)
	case h.On == onTimer:
		h.schedule, err = schedule.Parse(h.Schedule)
	}
	return err
}

func (h *hook) checkAction() error {
	switch {
	case !h.submits() && h.Webhook == "":
		return errors.New("it does nothing; give it a prompt, a slash command to run, or a webhook")
	case h.Prompt != "" && h.Run != "":
		return errors.New("it has both prompt and run; keep one, or make two hooks")
	case h.Run != "" && (commandName(h.Run) == "" || strings.Contains(commandName(h.Run), "/")):
		return fmt.Errorf(`run is %q, but must be a slash command such as "/review"; for a shell command, ask for it in a prompt`, h.Run)
	}
	return nil
}

func commandName(line string) string {
	name, ok := strings.CutPrefix(strings.Fields(line)[0], "/")
	if !ok {
		return ""
	}
	return name
}

func (h *hook) parseWebhook() (err error) {
	if h.Webhook == "" {
		return nil
	}
	if h.webhook, err = url.Parse(h.Webhook); err != nil || h.webhook.Host == "" || h.webhook.Scheme != "http" && h.webhook.Scheme != "https" {
		return errors.New(`its webhook must be an address such as "https://chat.example.com/hook"`) // the text may hold a secret
	}
	return nil
}

func (h *hook) parseSession() error {
	switch kind, title, _ := strings.Cut(h.Session, ":"); {
	case strings.EqualFold(h.Session, "active"):
	case strings.EqualFold(h.Session, "new"):
		h.target.New = true
	case strings.EqualFold(kind, "title") && plain.Line(title) != "":
		h.target.Title = plain.Line(title)
	default:
		return fmt.Errorf(`session is %q, but must be "active", "new" or "title:TITLE"`, h.Session)
	}
	return nil
}
