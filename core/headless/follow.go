package headless

import (
	"encoding/json"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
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
	switch d := e.Data.(type) {
	case event.WarningData:
		return "kcode: warning: " + d.Message
	case event.MessageRetryData:
		return retryNotice(d)
	case event.PluginNotifyData:
		return d.Plugin + ": " + strings.Trim(d.Title+": "+d.Body, ": ")
	case event.PluginVetoData:
		if d.Point != "input" && d.Point != "request" { // those become the run's error
			return d.Plugin + ": " + d.Reason
		}
	case event.ToolStartedData:
		if p.Progress {
			return "• " + d.Tool + " " + subject(d.Args)
		}
	case event.SessionCompactingData:
		if p.Progress {
			return "• summarising the conversation"
		}
	}
	return ""
}

// subject picks the argument that says most about a call.
func subject(raw json.RawMessage) string {
	var fields map[string]any
	_ = json.Unmarshal(raw, &fields) // a call with bad arguments is shown with them as they are
	for _, key := range []string{"command", "pattern", "path", "url", "prompt", "name"} {
		if text, ok := fields[key].(string); ok {
			return plain.Clip(text, 100)
		}
	}
	return plain.Clip(string(raw), 100)
}

// retryNotice is empty for the one attempt that the fallback model makes at once, of which a warning has told.
func retryNotice(d event.MessageRetryData) string {
	switch {
	case d.WaitMS > 0:
		return fmt.Sprintf("kcode: %s; trying again in %d ms (%d of %d)", d.Message, d.WaitMS, d.Attempt, d.Of)
	case d.Of > 1:
		return fmt.Sprintf("kcode: %s; trying again (%d of %d)", d.Message, d.Attempt, d.Of)
	}
	return ""
}
