package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
)

type responsesHead struct {
	Model        string   `json:"model"`
	Stream       bool     `json:"stream"`
	Store        bool     `json:"store"`
	MaxTokens    int      `json:"max_output_tokens,omitempty"`
	CacheKey     string   `json:"prompt_cache_key,omitempty"`
	Include      []string `json:"include,omitempty"`
	Reasoning    object   `json:"reasoning,omitempty"`
	Text         object   `json:"text,omitempty"`
	Tools        []any    `json:"tools,omitempty"`
	Instructions string   `json:"instructions,omitempty"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	Strict bool `json:"strict"`
}

// function declares a tool in both of OpenAI's APIs.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"parameters"`
}

func declare(tool model.ToolSpec) function { return function{tool.Name, tool.Description, tool.Schema} }

// freeFormArgs is how the bare text of a free-form call is stored.
type freeFormArgs struct {
	Input string `json:"input"`
}

type responsesItem struct {
	Type string `json:"type"`
	responsesReplay
	Role      model.Role      `json:"role,omitempty"`
	Content   []responsesPart `json:"content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Input     *string         `json:"input,omitempty"`
	Output    any             `json:"output,omitempty"`
}

type responsesPart struct {
	Type     string `json:"type"`
	Text     string `json:"text,omitempty"`
	ImageURL string `json:"image_url,omitempty"`
	Filename string `json:"filename,omitempty"`
	FileData string `json:"file_data,omitempty"`
}

// responsesReplay is the stored [model.Block.Replay] of text or a call. That of thinking is the whole item.
type responsesReplay struct {
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
}

func (t Target) responsesHead(req *model.Request) *responsesHead {
	const leastOutput = 16
	head := &responsesHead{Model: t.ID, Stream: true, Instructions: req.System, Reasoning: object{}}
	if t.uses(OutputLimit) {
		head.MaxTokens = max(req.MaxTokens, leastOutput)
	}
	if t.uses(Caching) {
		head.CacheKey = req.Session
	}
	if t.uses(Effort) && t.Model.Thinking != catalog.Never {
		head.Include = []string{"reasoning.encrypted_content"}
		effort := t.Model.Effort(req.Effort)
		if effort != "" {
			head.Reasoning["effort"] = effort
		}
		if t.uses(Summary) && effort != "none" && (effort != "" || t.Model.Thinking != catalog.Unknown) {
			head.Reasoning["summary"] = "auto"
		}
	}
	if len(req.Schema) > 0 {
		// Strict mode refuses any schema with an optional property.
		head.Text = object{"format": object{"type": "json_schema", "name": "reply", "schema": req.Schema, "strict": false}}
	}
	for _, tool := range req.Tools {
		if !t.isFreeForm(tool) {
			head.Tools = append(head.Tools, responsesTool{Type: "function", function: declare(tool)})
			continue
		}
		format := object{"type": "text"}
		if tool.Grammar != "" {
			format = object{"type": "grammar", "syntax": "lark", "definition": tool.Grammar}
		}
		head.Tools = append(head.Tools, object{"type": "custom", "name": tool.Name, "description": tool.Description, "format": format})
	}
	return head
}

// isFreeForm reports whether the target calls a tool with bare text.
func (t Target) isFreeForm(tool model.ToolSpec) bool {
	return tool.FreeForm && t.API == Responses && t.uses(FreeForm) && t.Model.TakesFreeFormTools()
}

func responsesItems(s span) (items []any) {
	freeFormCalls := map[string]bool{} // by a call's id
	for _, m := range s.messages {
		switch m.Role {
		case model.Assistant:
			items = appendResponsesReply(items, m.Blocks, s.freeForm)
			for _, call := range m.Calls() {
				freeFormCalls[call.ID] = slices.Contains(s.freeForm, call.Name)
			}
		case model.ToolResult:
			items = append(items, responsesResult(m.Blocks[0], freeFormCalls[m.Blocks[0].ID]))
		default:
			items = append(items, &responsesItem{Type: "message", Role: model.User, Content: responsesParts(m.Blocks...)})
		}
	}
	return items
}

func appendResponsesReply(items []any, blocks []model.Block, freeForm []string) []any {
	reasoned := false
	for _, b := range blocks {
		item := &responsesItem{}
		switch b.Type {
		case model.ThinkingBlock:
			var stored struct{ Type string }
			if json.Unmarshal(b.Replay, &stored) == nil && stored.Type == "reasoning" {
				items, reasoned = append(items, b.Replay), true
			}
			continue
		case model.CallBlock:
			item.Type, item.CallID, item.Name, item.Arguments = "function_call", b.ID, b.Name, string(b.Args)
			if slices.Contains(freeForm, b.Name) {
				var args freeFormArgs
				_ = json.Unmarshal(b.Args, &args) // A call that lacked the argument is repeated as an empty one.
				item.Type, item.Arguments, item.Input = "custom_tool_call", "", &args.Input
			}
		case model.TextBlock:
			item.Type, item.Role, item.Content = "message", model.Assistant, []responsesPart{{Type: "output_text", Text: b.Text}}
		default:
			continue
		}
		if len(b.Replay) > 0 {
			_ = json.Unmarshal(b.Replay, &item.responsesReplay) // The item is good without it.
		}
		// An id ties the item to the reasoning before it, which the service would then ask for.
		// It also says whether a call was free-form, and is refused on a call of the other type.
		if !reasoned || strings.HasPrefix(item.ID, "ctc_") != (item.Input != nil) {
			item.ID = ""
		}
		items = append(items, item)
	}
	return items
}

func responsesResult(b model.Block, freeForm bool) *responsesItem {
	b.Text = resultText(b)
	item := &responsesItem{Type: "function_call_output", CallID: b.ID, Output: b.Text}
	if freeForm {
		item.Type = "custom_tool_call_output"
	}
	if len(b.Images) > 0 {
		item.Output = responsesParts(b)
	}
	return item
}

func responsesParts(blocks ...model.Block) (parts []responsesPart) {
	for _, b := range blocks {
		if b.Text != "" {
			parts = append(parts, responsesPart{Type: "input_text", Text: b.Text})
		}
		for _, image := range b.Images {
			if isPDF(image) {
				parts = append(parts, responsesPart{Type: "input_file", Filename: pdfName, FileData: dataURL(image)})
				continue
			}
			parts = append(parts, responsesPart{Type: "input_image", ImageURL: dataURL(image)})
		}
	}
	return parts
}
