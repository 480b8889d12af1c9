package wire

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"kcode.invalid/kcode.git/core/model"
)

// Kind is what an [Error] calls for. Services agree on few codes and on no wording, so a kind is told
// by the status and by what the message is about, never by a service's whole sentence.
type Kind int

// The kinds.
const (
	Final         Kind = iota // nothing helps
	BadRequest                // the request's content is at fault, in a way not named below
	Transient                 // the same request may succeed at once
	Busy                      // the service is overloaded or limits the rate: it may succeed in a while
	Spent                     // no short wait helps, as when the account is out of money
	Overflow                  // the conversation is too long
	StaleThinking             // earlier thinking is refused
	BadImage                  // an image is refused
	BadCall                   // the model wrote a call that the service could not accept
)

// Kind classifies the error that req met, at a model whose window has that many tokens, or 0 if unknown.
func (e *Error) Kind(req *model.Request, window int) Kind {
	switch words := e.words(); {
	case e.Status == http.StatusRequestEntityTooLarge && !e.says("image"):
		return Overflow
	case e.spent(words):
		return Spent
	case e.Status == http.StatusTooManyRequests || containsAny(words, "rate limit", "ratelimit", "too many requests", "throttl"):
		return Busy
	case e.badCall(words):
		return BadCall
	case e.overflow():
		return Overflow
	case e.stale():
		return StaleThinking
	case e.says("image", "multimodal", "multi-modal", "support vision", "pdf", "document", "file_data", "input_file") && hasImage(req):
		return BadImage
	case e.refusesContent() && e.outgrown(req, window):
		return Overflow
	case e.refusesContent():
		return BadRequest
	case e.Status >= 400 && e.Status < 500 && e.Status != http.StatusRequestTimeout && e.Status != http.StatusConflict:
		return Final
	case e.Status == http.StatusServiceUnavailable || e.Status == statusOverloaded,
		containsAny(words, "overload", "capacity", "busy", "high demand", "unavailable"):
		return Busy
	case e.Status == 0 || e.Status >= 400:
		return Transient
	}
	return Final
}

// statusOverloaded is Anthropic's, and gateways pass it on.
const statusOverloaded = 529

func (e *Error) refusesContent() bool {
	return e.Status == http.StatusBadRequest || e.Status == http.StatusUnprocessableEntity || e.Status == http.StatusRequestEntityTooLarge
}

// words returns the code and the message as lower-case words between spaces, so that context_length,
// ContextLength and "context length" read alike. Links are left out: they name pages, not causes.
func (e *Error) words() string {
	var out strings.Builder
	for field := range strings.FieldsSeq(e.Code + " " + e.Message) {
		if strings.Contains(field, "://") {
			continue
		}
		last := ' '
		out.WriteByte(' ')
		for _, r := range field {
			if unicode.IsUpper(r) && unicode.IsLower(last) {
				out.WriteByte(' ')
			}
			last = r
			if r == '_' || r == '-' {
				r = ' '
			}
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String() + " "
}

func (e *Error) spent(words string) bool {
	if e.Status == http.StatusPaymentRequired || containsAny(words, "insufficient quota", "billing error", "credit balance") {
		return true
	}
	if e.Status != http.StatusTooManyRequests {
		return false
	}
	// "Quota" alone says nothing: clouds call their limit for one minute that, and a gateway drops their Retry-After.
	brief := containsAny(words, "per min", "perminute", "per sec")
	return containsAny(words, "monthly", "weekly", "daily", "per day", "perday") ||
		!brief && containsAny(words, "billing", "allowance", "usage limit", "balance", "out of credits", "spend", "budget")
}

// badCall tells a fault in the call that the model has just written from one in a call that the request
// repeats. The first is found during or after the reply; the second is a plain 400.
func (e *Error) badCall(words string) bool {
	if containsAny(words, "tool use failed", "failed generation", "tool call validation", "malformed function call") {
		return true
	}
	return (e.InStream || e.Status >= 500) && !containsAny(words, "messages.", "messages[") &&
		containsAny(words, "tool call", "function call", "call a function") && containsAny(words, "pars", "invalid", "malformed", "failed to")
}

// overflow reports whether the error says that a size was passed, and that the size is the conversation's.
func (e *Error) overflow() bool {
	if e.Status == http.StatusBadRequest && e.Message == "" { // Cerebras says no more
		return true
	}
	words := strings.ReplaceAll(e.words(), "invalid request", "")
	passed := containsAny(words, "exceed", "too long", "too large", "too big", "too many", "longer than", "larger than", "greater than",
		"more than", "reduce", "shorten", "maximum", "overflow", "limit", "not fit", "n't fit", "is only", "size is", "should be [", "<=",
		"超过", "超出", "超长", "过长")
	if !passed {
		return false
	}
	if containsAny(words, "context length", "context window", "context size", "context limit", "context overflow", "model len",
		"sequence length", "n ctx", "too many tokens", "request too large", "上下文") {
		return true
	}
	// A limit on one part of the request is not mended by a shorter conversation.
	if containsAny(words, "tool", "function", "image", "schema", "header", "cache", " id'", ".id", ".name",
		"output token", "completion token") {
		return false
	}
	subject := containsAny(words, "prompt", "input", "context", "conversation", "message", "body", "payload",
		"model token", "token limit", "输入")
	measure := containsAny(words, "token", "length", "long", "large", "size", "bytes", "长")
	return subject && measure
}

// outgrown recognises a conversation that is too long with no help from the wording. Either it is known
// to be about as large as the window, or the message counts a size near the request's, and a smaller limit.
func (e *Error) outgrown(req *model.Request, window int) bool {
	size := req.Tokens()
	if window > 0 && size >= window*9/10 {
		return true
	}
	counts := numbers(e.Message)
	return slices.ContainsFunc(counts, func(counted int) bool {
		near := counted != req.MaxTokens && counted >= size*2/3 && counted <= size*2
		return near && slices.ContainsFunc(counts, func(limit int) bool { return limit < counted && limit >= max(counted/2, smallestWindow) })
	})
}

// Window returns the size of the window that an [Overflow] names, in tokens, or 0.
func (e *Error) Window() int {
	const pattern = `> ?(\d+)|(\d+) maximum|\[1, (\d+)\]|` +
		`(?:context (?:length|window|size)|maximum (?:model|prompt) length|limit of|token limit)(?: is| only| of)*[ (:]+(\d+)`
	text := strings.ToLower(regexp.MustCompile(`(\d),(\d{3})`).ReplaceAllString(e.Message, "$1$2"))
	if containsAny(text, "bytes", "per min", "characters") {
		return 0
	}
	// A message also counts the request, which is the larger number.
	window := 0
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		if n, _ := strconv.Atoi(strings.Join(match[1:], "")); n >= smallestWindow && (window == 0 || n < window) {
			window = n
		}
	}
	return window
}

// smallestWindow tells a window from the other numbers in a message.
const smallestWindow = 2048

// numbers returns the whole numbers that stand alone in text, with or without commas.
func numbers(text string) []int {
	var found []int
	apart := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != ',' && r != '-'
	}
	for word := range strings.FieldsFuncSeq(text, apart) {
		if n, err := strconv.Atoi(strings.ReplaceAll(word, ",", "")); err == nil {
			found = append(found, n)
		}
	}
	return found
}

func (e *Error) stale() bool {
	return e.says("signature") && e.says("thinking", "thought") ||
		e.says("thinking` block") && e.says("cannot be modified") ||
		e.says("invalid `data` in `redacted_thinking`", "invalid_encrypted_content", "was provided without its required", "item with id 'rs_")
}

func hasImage(req *model.Request) bool {
	return slices.ContainsFunc(req.Messages, func(m model.Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b model.Block) bool { return len(b.Images) > 0 })
	})
}

// Wait returns how long the message asks to wait, as in "retry after 2 seconds" or "try again in 1m3.5s".
func (e *Error) Wait() (time.Duration, bool) {
	const part = `([\d.]+) ?(ms|millis|s|m|h|d)[a-z]*`
	const pattern = `(?:retry|try again|wait)(?: in| after| for)? ((?:` + part + ` ?)+)`
	phrase := regexp.MustCompile(pattern).FindStringSubmatch(strings.ToLower(e.Message))
	if phrase == nil {
		return 0, false
	}
	units := map[string]time.Duration{
		"ms": time.Millisecond, "millis": time.Millisecond, "s": time.Second, "m": time.Minute, "h": time.Hour, "d": 24 * time.Hour,
	}
	var total float64
	for _, match := range regexp.MustCompile(part).FindAllStringSubmatch(phrase[1], -1) {
		count, _ := strconv.ParseFloat(match[1], 64) // a stray dot counts as nothing
		total += count * float64(units[match[2]])
	}
	const longest = 365 * 24 * time.Hour
	return time.Duration(min(total, float64(longest))), true
}

// Affordable returns a lower output limit for a request that the account cannot pay for at the limit
// asked, or 0 if the error is not about that. A service reserves the price of the longest reply.
func (e *Error) Affordable(asked int) int {
	if e.Status != http.StatusPaymentRequired || !containsAny(e.words(), "max tokens", "max output", "max completion", "afford") {
		return 0
	}
	_, rest, _ := strings.Cut(strings.ToLower(e.Message), "afford")
	if counts := numbers(rest); len(counts) > 0 && counts[0] < asked {
		return counts[0] - counts[0]/10 // other requests draw on the same balance
	}
	return asked / 2
}
