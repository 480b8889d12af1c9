package model

// Sizes are estimated, since every model has its own tokenizer. English and code come to about four
// bytes a token; other languages and dense data come to fewer, so callers leave a margin.
const (
	// BytesPerToken is the rate at which text is estimated.
	BytesPerToken  = 4
	tokensPerImage = 1500
)

// Tokens estimates the message's size.
func (m Message) Tokens() int {
	total := 0
	for _, b := range m.Blocks {
		total += (len(b.Text)+len(b.Args))/BytesPerToken + len(b.Images)*tokensPerImage
	}
	return total
}

// Tokens estimates the size of all that the model would read.
func (r *Request) Tokens() int {
	size := len(r.System)
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	total := size / BytesPerToken
	for _, m := range r.Messages {
		total += m.Tokens()
	}
	return total
}
