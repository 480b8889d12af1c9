package provider

import (
	"cmp"
	"math"
	"net/http"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/wire"
)

// Ollama reserves memory for the whole window when it loads a model, and loads it anew for another window.
// A model's full window can take many times the memory of its weights. So the window starts small, doubles
// as the conversation needs, and never shrinks.
const (
	firstLoadWindow    = 16 << 10
	smallestLoadWindow = 4 << 10
	// replyRoom is the most of the window that is set aside for the reply in advance.
	replyRoom = 4 << 10
)

// loadWindow returns a window that holds req and its reply. loaded is the one in use, or 0.
func loadWindow(t wire.Target, req *model.Request, loaded int) int {
	// Code and JSON take a third more tokens than the estimate says.
	need := req.Tokens()*4/3 + min(t.Model.MaxOutput, replyRoom)
	window := loaded
	if window < need {
		window = firstLoadWindow
	}
	for window < need {
		window *= 2
	}
	return min(window, cmp.Or(t.Model.Window, math.MaxInt))
}

// resizeWindow doubles Ollama's window when the conversation did not fit, and halves it when memory ran out.
func (x *exchange) resizeWindow(refusal *wire.Error) bool {
	t := x.target
	if t.LoadWindow == 0 {
		return false
	}
	message := strings.ToLower(refusal.Message)
	if strings.Contains(message, "memory") && refusal.Status >= http.StatusInternalServerError && t.LoadWindow/2 >= smallestLoadWindow {
		t.LoadWindow /= 2
		t.Model.Window, x.outOfMemory = t.LoadWindow, true
		return x.retarget(t)
	}
	if t.LoadWindow >= t.Model.Window || refusal.Kind(x.req, 0) != wire.Overflow {
		return false
	}
	t.LoadWindow = min(2*t.LoadWindow, t.Model.Window)
	return x.retarget(t)
}

// checkWindow returns an error for a reply of Ollama's that the window spoiled: the prompt was cut, by a server
// too old to refuse it, or the reply ran into the end of a window that could have been larger.
func (x *exchange) checkWindow(reply *model.Reply) error {
	window, u := x.target.LoadWindow, reply.Usage
	cut := u.Prompt() >= window || x.req.Tokens() > window && cutShort(x.req, u)
	cramped := reply.Stop == model.StopLength && u.Total() >= window && window < x.target.Model.Window
	if window == 0 || !cut && !cramped {
		return nil
	}
	return &wire.Error{Message: "the conversation exceeds the context window"}
}

// cutShort reports whether the service counted far fewer tokens than req can have had.
func cutShort(req *model.Request, u model.Usage) bool {
	const mostBytesPerToken = 6 // spaces aside; prose and code have 3 or 4
	size := 0
	count := func(text string) { size += len(text) - strings.Count(text, " ") }
	count(req.System)
	for _, t := range req.Tools {
		count(t.Description)
		size += len(t.Schema)
	}
	for _, m := range req.Messages {
		for _, b := range m.Blocks {
			if b.Type == model.TextBlock || b.Type == model.ResultBlock {
				count(b.Text)
			}
		}
	}
	return u.Prompt() > 0 && size > mostBytesPerToken*u.Prompt()
}
