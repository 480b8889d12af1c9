package notebook

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

// wanted is a cell as the text has it.
type wanted struct {
	// index is that of the cell that it was, or -1.
	index        int
	kind, source string
}

// With returns the file with the cells that text has. See [Notebook.Text].
func (n *Notebook) With(text string) (string, error) {
	cells, err := n.split(text)
	if err != nil {
		return "", err
	}
	style := n.layout()
	parts := make([]string, len(cells))
	for i, c := range cells {
		switch {
		case c.index < 0 || n.cells[c.index].Type != c.kind:
			parts[i] = style.cell(n.newCell(c, i))
		case n.cells[c.index].source() == c.source:
			parts[i] = n.at(n.cells[c.index].span)
		default:
			old := n.cells[c.index]
			source := n.members(old.span)["source"]
			parts[i] = n.data[old.start:source.start] + style.encode(sourceLines(c.source), 3) + n.data[source.end:old.end]
		}
	}
	list := "[]"
	if len(parts) > 0 {
		list = "[" + style.line(2) + strings.Join(parts, style.between) + style.line(1) + "]"
	}
	return n.data[:n.list.start] + list + n.data[n.list.end:], nil
}

func (n *Notebook) split(text string) ([]wanted, error) {
	for i, c := range n.cells {
		if slices.ContainsFunc(strings.Split(c.source(), "\n"), IsText) || holdsOutput(c.source()) {
			return nil, fmt.Errorf("cell %d has a line that looks like the start of a cell or an output; edit the notebook's JSON", i+1)
		}
	}
	switch {
	case text != "" && !IsText(text):
		return nil, errors.New(`a notebook's text must start with a cell's line, such as "[cell new: code]"`)
	case holdsOutput(text):
		return nil, errors.New("outputs come from running a cell, and cannot be written; leave them out")
	}
	var cells []wanted
	taken, start, at := map[int]bool{}, 0, 0
	for line := range strings.Lines(text) {
		at += len(line)
		index, kind, isHeader := parseHeader(line)
		if !isHeader {
			cells[len(cells)-1].source = strings.TrimSuffix(text[start:at], "\n")
			continue
		}
		if index >= len(n.cells) || taken[index] {
			index = -1
		}
		cells = append(cells, wanted{index: index, kind: kind})
		taken[index], start = true, at
	}
	return cells, nil
}

// newCell returns the members of a cell that is new, or has another type than it had.
func (n *Notebook) newCell(c wanted, position int) map[string]any {
	members := map[string]any{"cell_type": c.kind, "metadata": map[string]any{}, "source": sourceLines(c.source)}
	if c.kind == "code" {
		members["execution_count"], members["outputs"] = nil, []any{}
	}
	if n.hasIDs {
		// The same change gives the same id, so that what the user approves is what is written.
		sum := sha256.Sum256(fmt.Append(nil, position, len(n.data), n.data[max(len(n.data)-4096, 0):], c.source))
		members["id"] = hex.EncodeToString(sum[:6])
	}
	if c.index < 0 {
		return members
	}
	for key, value := range n.members(n.cells[c.index].span) {
		if key == "id" || key == "metadata" || key == "attachments" && c.kind != "code" {
			members[key] = json.RawMessage(n.at(value))
		}
	}
	return members
}

func sourceLines(source string) []string {
	return append([]string{}, slices.Collect(strings.Lines(source))...)
}

// layout is how a file spaces its JSON. A file on one line has no newline and no indent.
type layout struct{ newline, indent, between string }

func (n *Notebook) layout() layout {
	var l layout
	_, rest, _ := strings.Cut(n.data, "{")
	space := rest[:len(rest)-len(strings.TrimLeft(rest, " \t\r\n"))]
	if i := strings.LastIndexByte(space, '\n'); i >= 0 {
		l.newline, l.indent = "\n", space[i+1:]
	}
	if strings.Contains(space, "\r\n") {
		l.newline = "\r\n"
	}
	l.between = "," + l.line(2)
	if len(n.cells) > 1 {
		l.between = n.data[n.cells[0].end:n.cells[1].start]
	}
	return l
}

// line starts a line at a depth.
func (l layout) line(depth int) string { return l.newline + strings.Repeat(l.indent, depth) }

func (l layout) cell(members map[string]any) string { return l.encode(members, 2) }

func (l layout) encode(value any, depth int) string {
	text, _ := rawjson.MarshalIndent(value, strings.Repeat(l.indent, depth), l.indent) // it holds only text, and JSON that was read
	return strings.ReplaceAll(string(text), "\n", l.newline)
}
