// Package notebook shows a Jupyter notebook as text, and turns changed text back into the notebook.
//
// In the text each cell is a line such as "[cell 3: code]" and then its source. A cell that keeps its
// line keeps its id, metadata and outputs; "[cell new: markdown]" adds one, and a cell whose line is
// taken out is removed. All of the file that the change does not touch stays byte for byte.
package notebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/support/textfile"
)

// IsName reports whether a file is named like a notebook.
func IsName(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// Notebook is a file in version 4 of the format.
type Notebook struct {
	data  string
	list  span
	cells []cell
	// hasIDs says that the format's version calls for an id in each cell.
	hasIDs bool
}

// span is where a JSON value stands in the file.
type span struct{ start, end int }

type cell struct {
	span
	Type    string   `json:"cell_type"`
	Source  lines    `json:"source"`
	Outputs []output `json:"outputs"`
}

// lines is text, which the format stores whole or as a list of lines.
type lines string

func (l *lines) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) != nil {
		return json.Unmarshal(data, (*string)(l))
	}
	*l = lines(strings.Join(list, ""))
	return nil
}

// Parse reads a notebook.
func Parse(data string) (*Notebook, error) {
	n := &Notebook{data: data}
	whole := span{len(data) - len(textfile.TrimBOM(data)), len(data)}
	var head struct {
		Major int `json:"nbformat"`
		Minor int `json:"nbformat_minor"`
	}
	if err := json.Unmarshal([]byte(n.at(whole)), &head); err != nil {
		return nil, fmt.Errorf("it is not a notebook's JSON: %w", err)
	}
	n.hasIDs = head.Minor >= 5
	n.list = n.members(whole)["cells"]
	if head.Major != 4 || !strings.HasPrefix(n.at(n.list), "[") {
		return nil, errors.New(`it lacks "nbformat": 4 or a list of "cells"`)
	}
	for i, at := range n.elements(n.list) {
		c := cell{span: at}
		if err := json.Unmarshal([]byte(n.at(at)), &c); err != nil {
			return nil, fmt.Errorf("cell %d is malformed: %w", i+1, err)
		}
		if _, hasSource := n.members(at)["source"]; !hasSource || !isType(c.Type) {
			return nil, fmt.Errorf(`cell %d lacks a "source", or a "cell_type" of code, markdown or raw`, i+1)
		}
		n.cells = append(n.cells, c)
	}
	return n, nil
}

// Empty returns a notebook with no cells.
func Empty() *Notebook {
	n, _ := Parse("{\n \"cells\": [],\n \"metadata\": {},\n \"nbformat\": 4,\n \"nbformat_minor\": 5\n}\n")
	return n
}

// Rest returns the file without its cells.
func (n *Notebook) Rest() string { return n.data[:n.list.start] + n.data[n.list.end:] }

func (n *Notebook) at(s span) string { return n.data[s.start:s.end] }

// walk visits the values in an object or a list, which must be valid JSON.
func (n *Notebook) walk(s span, visit func(key string, value span)) {
	decoder := json.NewDecoder(strings.NewReader(n.at(s)))
	opening, _ := decoder.Token()
	for decoder.More() {
		var key string
		if opening == json.Delim('{') {
			token, _ := decoder.Token()
			key, _ = token.(string)
		}
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			return
		}
		end := s.start + int(decoder.InputOffset())
		visit(key, span{end - len(bytes.TrimSpace(value)), end})
	}
}

func (n *Notebook) members(object span) map[string]span {
	found := map[string]span{}
	n.walk(object, func(key string, value span) { found[key] = value })
	return found
}

func (n *Notebook) elements(list span) (found []span) {
	n.walk(list, func(_ string, value span) { found = append(found, value) })
	return found
}

func isType(name string) bool { return slices.Contains([]string{"code", "markdown", "raw"}, name) }

func header(index int, kind string) string { return fmt.Sprintf("[cell %d: %s]\n", index+1, kind) }

// parseHeader returns the cell's index, which is -1 for a new one.
func parseHeader(line string) (index int, kind string, ok bool) {
	inner, opens := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "[cell ")
	inner, closes := strings.CutSuffix(inner, "]")
	name, kind, _ := strings.Cut(inner, ": ")
	number, err := strconv.Atoi(name)
	return number - 1, kind, opens && closes && isType(kind) && (name == "new" || err == nil && number > 0)
}

// IsText reports whether text starts with a cell's line.
func IsText(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	_, _, ok := parseHeader(first)
	return ok
}

// source has LF line ends, as the text has.
func (c cell) source() string { return strings.ReplaceAll(string(c.Source), "\r\n", "\n") }

// Text returns the cells without their outputs, which is what [Notebook.With] takes.
func (n *Notebook) Text() string {
	var text strings.Builder
	for i, c := range n.cells {
		text.WriteString(header(i, c.Type) + c.source() + "\n")
	}
	return text.String()
}
