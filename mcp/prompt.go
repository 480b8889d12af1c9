package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/mcp/internal/content"
	"kcode.invalid/kcode.git/mcp/internal/jsonfile"
)

// prompt is a prompt as a server lists it.
type prompt struct {
	Name, Title, Description string
	Arguments                []argument
}

type argument struct {
	Name, Description string
	Required          bool
}

func parsePrompts(listed []json.RawMessage) (prompts []prompt) {
	for _, raw := range listed {
		var p prompt
		if json.Unmarshal(raw, &p) == nil && p.Name != "" {
			prompts = append(prompts, p)
		}
	}
	return prompts
}

// command makes a prompt the slash command SERVER.PROMPT.
func (p *Pool) command(server string, pr prompt) core.Command {
	name := strings.Join(strings.Fields(server+"."+pr.Name), "-")
	var hints []string
	for _, arg := range pr.Arguments {
		if arg.Required {
			hints = append(hints, strings.ToUpper(arg.Name))
		} else {
			hints = append(hints, "["+strings.ToUpper(arg.Name)+"]")
		}
	}
	hint := strings.Join(hints, " ")
	return core.Command{Name: name, Description: cmp.Or(pr.Description, pr.Title), Hint: hint,
		Run: func(ctx context.Context, _ *core.Session, typed string) (core.Output, error) {
			c, err := p.client(server)
			if err != nil {
				return core.Output{}, err
			}
			values, rest := pr.bind(typed)
			if missing := c.askMissing(ctx, pr, values); missing != "" {
				return core.Output{}, fmt.Errorf("%s is missing; use /%s %s", strings.ToUpper(missing), name, hint)
			}
			input, err := c.getPrompt(ctx, pr.Name, values)
			if err != nil {
				return core.Output{}, err
			}
			input.Text, input.Typed = strings.TrimSpace(input.Text+"\n\n"+rest), strings.TrimSpace("/"+name+" "+typed)
			return core.Output{Prompt: input}, nil
		}}
}

// bind gives each argument a word, by NAME=VALUE or else in order. The last one to get a word by
// order gets all that remain. With no argument to take them, they are returned.
func (pr prompt) bind(typed string) (values map[string]string, rest string) {
	values = map[string]string{}
	var words []string
	for typed = strings.TrimSpace(typed); typed != ""; {
		name, after, named := strings.Cut(typed, "=")
		var word string
		if named && slices.ContainsFunc(pr.Arguments, func(a argument) bool { return a.Name == name }) {
			values[name], typed = cutWord(after)
		} else {
			word, typed = cutWord(typed)
			words = append(words, word)
		}
	}
	open := slices.DeleteFunc(slices.Clone(pr.Arguments), func(a argument) bool { _, set := values[a.Name]; return set })
	for i, arg := range open[:min(len(open), len(words))] {
		values[arg.Name] = words[i]
		if i == len(open)-1 {
			values[arg.Name] = strings.Join(words[i:], " ")
		}
	}
	if len(open) == 0 {
		rest = strings.Join(words, " ")
	}
	return values, rest
}

// cutWord knows double quotes only, so that an apostrophe in a sentence is just that.
func cutWord(text string) (word, rest string) {
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		word, _ = strconv.Unquote(quoted)
		return word, strings.TrimSpace(text[len(quoted):])
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// askMissing asks for the required arguments that have no value, and returns the first left without.
func (c *client) askMissing(ctx context.Context, pr prompt, values map[string]string) string {
	for _, arg := range pr.Arguments {
		if _, set := values[arg.Name]; set || !arg.Required {
			continue
		}
		answer, err := c.opts.Ask(ctx, core.Dialog{Kind: core.Line, From: "mcp:" + c.server.Name, Title: arg.Name, Message: arg.Description})
		if err != nil {
			return arg.Name
		}
		values[arg.Name] = answer.Text
	}
	return ""
}

// getPrompt joins a prompt's messages into one, with the other speaker's marked as such.
func (c *client) getPrompt(ctx context.Context, name string, values map[string]string) (*core.Input, error) {
	raw, err := c.request(ctx, nil, func(ctx context.Context, s *sdk.ClientSession) (any, error) {
		return s.GetPrompt(ctx, &sdk.GetPromptParams{Name: name, Arguments: values})
	})
	if err != nil {
		return nil, err
	}
	var result struct {
		Messages []struct {
			Role    string
			Content content.Block
		}
	}
	if err := jsonfile.Decode(raw, &result); err != nil {
		return nil, c.nameServer(fmt.Errorf("its prompt is malformed: %w", err))
	}
	input := &core.Input{}
	for _, message := range result.Messages {
		text, images := content.Render([]content.Block{message.Content})
		if message.Role == "assistant" {
			text = "<assistant>\n" + text + "\n</assistant>"
		}
		input.Text, input.Images = strings.TrimSpace(input.Text+"\n\n"+text), append(input.Images, images...)
	}
	if input.Text == "" && input.Images == nil {
		return nil, c.nameServer(fmt.Errorf("its prompt %q is empty", name))
	}
	return input, nil
}
