package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/internal/notebook"
	"kcode.invalid/kcode.git/core/tool"
)

// maxPictures is the most that one read of a notebook sends.
const maxPictures = 8

const notebookNote = `a notebook as cells; edit it as this text, without the outputs; the line "[cell new: code]" starts another cell`

// seesCells reports whether the caller deals with the file as a notebook. A program gets the JSON.
func seesCells(call tool.Call, path string) bool {
	return notebook.IsName(path) && (call.Caller == tool.ByModel || call.Caller == tool.ByUser)
}

// presentNotebook shows a page of the cells, with the pictures that are on it.
func (p *page) presentNotebook(ctx context.Context, t target, n *notebook.Notebook) (tool.Result, error) {
	text, pictures := n.Show()
	res, err := p.presentText(ctx, t, bufio.NewReaderSize(strings.NewReader(text), maxLine))
	if err != nil {
		return res, err
	}
	for _, picture := range pictures {
		if picture.Line < p.first || p.next > 0 && picture.Line >= p.next {
			continue
		}
		if len(res.Images) == maxPictures {
			res.Text = builtin.WithNote(res.Text, fmt.Sprintf("for the pictures from line %d on, read on from there", picture.Line))
			break
		}
		if shown, err := builtin.ImageResult("", picture.Data, nil); err == nil {
			res.Images = append(res.Images, shown.Images...)
			continue
		}
		res.Text = builtin.WithNote(res.Text, fmt.Sprintf("the picture of line %d is damaged or too large to show", picture.Line))
	}
	res.Text = builtin.WithNote(res.Text, notebookNote)
	return res, nil
}

// editText runs an edit on a file's text. A notebook is edited as its cells, or else as JSON that must
// still be a notebook.
func editText(call tool.Call, path, text string, edit func(text string) (string, error)) (after string, asCells bool, err error) {
	if !seesCells(call, path) {
		after, err = edit(text)
		return after, false, err
	}
	n, err := notebook.Parse(text)
	if err != nil { // a broken one can only be mended as it is
		after, err = edit(text)
		return after, false, err
	}
	cells, cellsErr := edit(n.Text())
	if cellsErr == nil {
		after, err = n.With(cells)
		return after, true, err
	}
	if _, missed := errors.AsType[*missError](cellsErr); !missed {
		return "", true, cellsErr
	}
	if after, err = edit(text); err != nil {
		return "", true, fmt.Errorf("%w\n(An edit sees a notebook's cells without their outputs, and counts lines so.)", cellsErr)
	}
	if _, err := notebook.Parse(after); err != nil {
		return "", false, fmt.Errorf("that would break the notebook, since then %w; edit its cells as fs_read shows them", err)
	}
	return after, false, nil
}

// writeNotebook takes a whole notebook as cells, or as JSON.
func writeNotebook(old, content string) (string, error) {
	if !notebook.IsText(content) {
		if _, err := notebook.Parse(content); err != nil {
			return "", fmt.Errorf(`%w; write a notebook as cells, each after a line such as "[cell new: code]" or "[cell new: markdown]"`, err)
		}
		return content, nil
	}
	n, err := notebook.Parse(old)
	if err != nil {
		n = notebook.Empty()
	}
	return n.With(toLF(content))
}

// asCells returns both sides of a change as cells, if those show all that it does to a notebook.
func (c change) asCells(before, after string) (cellsBefore, cellsAfter string, ok bool) {
	if !notebook.IsName(c.path) {
		return "", "", false
	}
	old, oldErr := notebook.Parse(before)
	next, nextErr := notebook.Parse(after)
	if oldErr != nil || nextErr != nil {
		return "", "", false
	}
	cellsBefore, _ = old.Show()
	cellsAfter, _ = next.Show()
	return cellsBefore, cellsAfter, cellsBefore != cellsAfter && old.Rest() == next.Rest()
}
