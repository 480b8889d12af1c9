package headless

import (
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/plain"
)

// Follow prints the host's warnings and notices on Stderr, and for [NDJSON] every event on Stdout,
// until stop is called. A reader that falls behind slows the host, and loses nothing.
func (p Printer) Follow(h *core.Host) (stop func()) { return p.follow(h, func(error) {}) }

// follow calls abandon when nobody reads Stdout any more.
func (p Printer) follow(h *core.Host, abandon func(error)) (stop func()) {
	return h.Listen(func(e event.Event) {
		if p.Format == NDJSON {
			if err := WriteJSON(p.Stdout, e); err != nil {
				abandon(err)
			}
		}
		if line := p.notice(e); line != "" {
			fmt.Fprintln(p.Stderr, plain.Text(line))
		}
	})
}

func (p Printer) notice(e event.Event) string {
	d := e.Data
	switch e.Kind {
	case event.Warning:
		return "kcode: warning: " + d.String("message")
	case event.MessageRetry:
		return fmt.Sprintf("kcode: %s; trying again in %v ms (%v of %v)", d.String("message"), d["wait_ms"], d["attempt"], d["of"])
	case event.PluginNotify:
		return d.String("plugin") + ": " + strings.Trim(d.String("title")+": "+d.String("body"), ": ")
	case event.PluginVeto:
		if point := d.String("point"); point != "input" && point != "request" { // those become the run's error
			return d.String("plugin") + ": " + d.String("reason")
		}
	}
	if !p.Progress {
		return ""
	}
	switch e.Kind {
	case event.ToolStarted:
		return "• " + d.String("tool") + " " + subject(d["args"])
	case event.SessionCompacting:
		return "• summarising the conversation"
	}
	return ""
}

// subject picks the argument that says most about a call.
func subject(args any) string {
	raw, _ := args.(json.RawMessage)
	var fields map[string]any
	_ = json.Unmarshal(raw, &fields) // a call with bad arguments is shown with them as they are
	for _, key := range []string{"command", "pattern", "path", "url", "prompt", "name"} {
		if text, ok := fields[key].(string); ok {
			return plain.Clip(text, 100)
		}
	}
	return plain.Clip(string(raw), 100)
}
