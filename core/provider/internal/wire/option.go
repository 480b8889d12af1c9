package wire

import (
	"net/http"
	"regexp"
	"strconv"
)

// Option is a set of the parts of a request that some servers refuse and that it can do without.
type Option uint

// The options.
const (
	MaxTokens   Option = 1 << iota // the name max_tokens, in place of max_completion_tokens
	OutputLimit                    // either name
	Summary                        // summaries of reasoning
	Schema                         // the reply's schema as a parameter, in place of words in the prompt
	BareReplies                    // earlier replies without a reasoning_content field
	Echo                           // sending the text of reasoning back
	Effort                         // every control of reasoning
	StreamUsage                    // asking for token counts
	EagerInput                     // unbuffered arguments
	Caching                        // cache marks and keys
	FreeForm                       // tools whose input is bare text
	NoTools                        // leaving out the tools although the history holds calls
)

// complaints are the words by which a server refuses each option, the narrower ones first.
var complaints = [...]struct {
	option Option
	words  []string
}{
	{MaxTokens, []string{"use 'max_completion_tokens'"}},
	{OutputLimit, []string{"max_tokens", "max_completion_tokens", "max_output_tokens", "in the completion"}},
	{Summary, []string{"reasoning.summary", "reasoning summaries", ".display"}},
	{Schema, []string{"response_format", "output_config", "output_format", "text.format", "json_schema"}},
	{BareReplies, []string{"reasoning_content is missing", "missing `reasoning_content`", "must be passed back"}},
	{Echo, []string{"reasoning_content", "property 'reasoning'", "assistant.reasoning", "thinkchunk", "thinking_blocks"}},
	{Effort, []string{"effort", "thinking", "reasoning", "output_config", "encrypted content is not supported"}},
	{StreamUsage, []string{"stream_options", "include_usage"}},
	{EagerInput, []string{"eager_input_streaming"}},
	{Caching, []string{"cache_control", "prompt_cache_key"}},
	{FreeForm, []string{"custom", "grammar"}},
	{NoTools, []string{"toolconfig", "`tools"}},
}

func (t Target) uses(o Option) bool { return t.Refused&o == 0 }

// Blames returns the options that the error may be about.
func (e *Error) Blames() []Option {
	if e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity || e.stale() || e.promptFillsWindow() {
		return nil
	}
	var options []Option
	overflow := e.overflow() // Only a lower output limit can help then, whatever else the message quotes.
	for _, c := range complaints {
		if e.says(c.words...) && (!overflow || c.option == OutputLimit) {
			options = append(options, c.option)
		}
	}
	return options
}

// promptFillsWindow reports whether the error counts a prompt that leaves under a fifth of the window.
// Such an error names the output limit too, but doing without that would leave no room for a reply.
func (e *Error) promptFillsWindow() bool {
	count := func(pattern string) (n int) {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(e.Message); match != nil {
			n, _ = strconv.Atoi(match[1]) // one that is too large stays the largest
		}
		return n
	}
	window := count(`context length is (?:only )?(\d+)`)
	return window > 0 && count(`(\d+) (?:in the messages|input tokens|of text input)`) > window/5*4
}
