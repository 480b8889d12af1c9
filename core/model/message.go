// Package model describes a conversation and the provider that continues it, in no one service's terms.
package model

import (
	"encoding/json"
	"strings"
)

// Role says who wrote a [Message].
type Role string

// The roles. A ToolResult message holds one [ResultBlock].
const (
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool_result"
)

// Message is one step of a conversation. Its JSON form is what sessions store.
type Message struct {
	Role   Role    `json:"role"`
	Blocks []Block `json:"blocks"`
	// Model is the PROVIDER/MODEL that wrote an assistant message.
	Model string `json:"model,omitempty"`
	// Settled marks the end of a beginning that will stay as it is when later results are cleared, and so is
	// worth caching by itself. A request has two such messages at most.
	Settled bool `json:"-"`
}

// BlockType says which fields of a [Block] are set.
type BlockType string

// The block types.
const (
	TextBlock     BlockType = "text"        // Text
	ThinkingBlock BlockType = "thinking"    // Text, which may be empty
	ImageBlock    BlockType = "image"       // Images
	CallBlock     BlockType = "tool_call"   // ID, Name, Args
	ResultBlock   BlockType = "tool_result" // ID, Text, Images, IsError
)

// Block is one part of a [Message].
type Block struct {
	Type BlockType `json:"type"`
	Text string    `json:"text,omitempty"`
	// ID pairs a call with its result.
	ID string `json:"id,omitempty"`
	// Name is the tool's name as the model knows it.
	Name string `json:"name,omitempty"`
	// Args is a JSON object, with its numbers as the model wrote them.
	Args json.RawMessage `json:"args,omitempty"`
	// Malformed holds a call's arguments when they were cut off or are no JSON object.
	// Args is then {}, and the call must not run.
	Malformed string  `json:"malformed,omitempty"`
	IsError   bool    `json:"is_error,omitempty"`
	Images    []Image `json:"images,omitempty"`
	// Replay is what the provider needs to send the block back, such as a signature.
	// It means something only to the model named in [Message.Model].
	Replay json.RawMessage `json:"replay,omitempty"`
}

// PDF is the media type of an [Image] that is a document. A model that takes none is sent a note in its place.
const PDF = "application/pdf"

// Image is a JPEG, PNG, GIF or WebP picture, or a [PDF].
type Image struct {
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// Text returns a message of one text block.
func Text(role Role, text string) Message {
	return Message{Role: role, Blocks: []Block{{Type: TextBlock, Text: text}}}
}

// Text returns the message's text and result blocks, joined by blank lines.
func (m Message) Text() string {
	var parts []string
	for _, b := range m.Blocks {
		if (b.Type == TextBlock || b.Type == ResultBlock) && b.Text != "" {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n\n")
}

// Calls returns the message's tool calls, in order.
func (m Message) Calls() []Block {
	var calls []Block
	for _, b := range m.Blocks {
		if b.Type == CallBlock {
			calls = append(calls, b)
		}
	}
	return calls
}
