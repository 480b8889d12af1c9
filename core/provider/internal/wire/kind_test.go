package wire

import (
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/model"
)

func TestOverflowInAnyWording(t *testing.T) {
	for _, message := range []string{
		"You passed 32769 input tokens, but the model's context length is only 32768 tokens.",
		"The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
		"The input (9000 tokens) is longer than the model's context length (8192 tokens).",
		"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4097.",
		"prompt token count of 130000 exceeds the limit of 128000",
		"litellm.ContextWindowExceededError: no fallbacks",
		"Invalid request: Your request exceeded model token limit: 262144",
		"invalid params, context window exceeds limit",
		"Prompt exceeds max length",
		"Range of input length should be [1, 30720]",
		"Prompt has 9,000 tokens, but the configured context size is 8,192 tokens",
		"Input is too long for requested model.",
		"decoded body exceeds 50331648 bytes",
		"The conversation does not fit in the model's 8k tokens.",
		"Too many tokens",
		"输入超长",
	} {
		if got := (&Error{Status: 400, Code: "invalid_request_error", Message: message}).Kind(&model.Request{}, 0); got != Overflow {
			t.Errorf("%q is of kind %d", message, got)
		}
	}
}

func TestOtherLimitsAreNoOverflow(t *testing.T) {
	req := &model.Request{System: strings.Repeat("word", 150_000), MaxTokens: 200_000}
	for _, message := range []string{
		"max_tokens: 200000 > 128000, which is the maximum allowed number of output tokens",
		"Range of max_tokens should be [1, 8192]",
		"Invalid 'tools': array too long. Expected an array with maximum length 128.",
		"Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64.",
		"Invalid 'messages[2].tool_calls[0].id': string too long.",
		"A maximum of 4 blocks with cache_control may be provided.",
		"messages.1.content: text content blocks must be non-empty",
		"temperature must be <= 2",
	} {
		if got := (&Error{Status: 400, Code: "invalid_request_error", Message: message}).Kind(req, 0); got != BadRequest {
			t.Errorf("%q is of kind %d", message, got)
		}
	}
}

func TestOverflowIsToldBySizeWhenTheWordsSayNothing(t *testing.T) {
	req := &model.Request{System: strings.Repeat("word", 30_000)}
	for _, c := range []struct {
		message string
		window  int
		want    Kind
	}{
		{"Fehler", 32_768, Overflow},
		{"Fehler", 200_000, BadRequest},
		{"Anfrage mit 34000 Einheiten, erlaubt sind 32768.", 0, Overflow},
		{"Fehler 34000", 0, BadRequest},
	} {
		if got := (&Error{Status: 400, Message: c.message}).Kind(req, c.window); got != c.want {
			t.Errorf("%+v: got kind %d", c, got)
		}
	}
}

func TestAWaitInWords(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"Please retry after 1 second. See the docs": time.Second,
		"Please try again in 1m3.5s.":               63500 * time.Millisecond,
		"Try again in 20ms":                         20 * time.Millisecond,
		"Please wait 2 minutes before retrying":     2 * time.Minute,
		"try again in 3 days":                       72 * time.Hour,
		"Please try again later.":                   0,
	} {
		if got, ok := (&Error{Message: message}).Wait(); got != want || ok != (want > 0) {
			t.Errorf("%q: got %s, %t", message, got, ok)
		}
	}
}

func TestTheWindowThatAnOverflowNames(t *testing.T) {
	for message, want := range map[string]int{
		"prompt is too long: 210000 tokens > 200000 maximum":                                            200_000,
		"input length and max_tokens exceed context limit: 208240 + 21333 > 200000":                     200_000,
		"This model's maximum context length is 8192 tokens. You requested 9000 (8000 in the messages)": 8192,
		"You passed 32769 input tokens, but the model's context length is only 32768 tokens.":           32_768,
		"Prompt has 9,000 tokens, but the configured context size is 8,192 tokens":                      8192,
		"prompt token count of 130000 exceeds the limit of 128000":                                      128_000,
		"Range of input length should be [1, 30720]":                                                    30_720,
		"prompt too long; exceeded max context length by 5000 tokens":                                   0,
		"the body passes the limit of 50331648 bytes":                                                   0,
	} {
		if got := (&Error{Message: message}).Window(); got != want {
			t.Errorf("%q: got %d", message, got)
		}
	}
}
