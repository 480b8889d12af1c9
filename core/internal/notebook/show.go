package notebook

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/plain"
)

// maxOutput is the most text that is shown of one output, in bytes.
const maxOutput = 2000

// outputStart begins the line above each output. No cell's source is shown after it.
const outputStart = "[output of cell "

type output struct {
	Type      string                     `json:"output_type"`
	Text      lines                      `json:"text"`
	Data      map[string]json.RawMessage `json:"data"`
	Name      string                     `json:"ename"`
	Value     string                     `json:"evalue"`
	Traceback []string                   `json:"traceback"`
}

// Picture is an image among the outputs.
type Picture struct {
	// Line is the one of the shown text that stands for it, from 1.
	Line int
	Data []byte
}

// Show returns the cells with their outputs, each shortened, and the pictures apart.
func (n *Notebook) Show() (string, []Picture) {
	var text strings.Builder
	var pictures []Picture
	line := 1
	write := func(s string) {
		text.WriteString(s)
		line += strings.Count(s, "\n")
	}
	for i, c := range n.cells {
		write(header(i, c.Type) + c.source() + "\n")
		for _, out := range c.Outputs {
			if data := out.picture(); data != nil {
				pictures = append(pictures, Picture{line, data})
				write(fmt.Sprintf("%s%d: a picture]\n", outputStart, i+1))
				continue
			}
			shown := plain.Ends(strings.TrimRight(plain.Text(out.text()), "\n"), maxOutput)
			write(fmt.Sprintf("%s%d]\n%s\n", outputStart, i+1, shown))
		}
	}
	return text.String(), pictures
}

// holdsOutput reports whether text has a line that [Notebook.Show] puts above an output.
func holdsOutput(text string) bool { return strings.Contains("\n"+text, "\n"+outputStart) }

func (o output) picture() []byte {
	for _, mediaType := range []string{"image/png", "image/jpeg", "image/gif", "image/webp"} {
		var encoded lines
		if json.Unmarshal(o.Data[mediaType], &encoded) != nil {
			continue
		}
		if data, err := base64.StdEncoding.DecodeString(string(encoded)); err == nil {
			return data
		}
	}
	return nil
}

func (o output) text() string {
	switch o.Type {
	case "stream":
		return string(o.Text)
	case "error":
		return o.Name + ": " + o.Value + "\n" + strings.Join(o.Traceback, "\n")
	}
	for _, mediaType := range []string{"text/markdown", "text/plain"} {
		var text lines
		if json.Unmarshal(o.Data[mediaType], &text) == nil {
			return string(text)
		}
	}
	return "(" + strings.Join(slices.Sorted(maps.Keys(o.Data)), ", ") + ")"
}
