package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/tool"
)

// A diff is for a person to read, and working one out takes many times a file's size in memory.
const maxDiff, maxDiffed = 256 << 10, 4 << 20

// change is what a call would do to a file.
type change struct {
	target
	// info is nil if the file is new.
	info          fs.FileInfo
	before, after string
	summary       string
}

func (c change) diff() string {
	from := "a/" + strings.TrimPrefix(c.name, "/")
	if c.info == nil {
		from = "/dev/null"
	}
	to := "b/" + strings.TrimPrefix(c.name, "/")
	if max(len(c.before), len(c.after)) > maxDiffed {
		return fmt.Sprintf("--- %s\n+++ %s\n[too large to compare: %d bytes before, %d after]\n", from, to, len(c.before), len(c.after))
	}
	diff := udiff.Unified(from, to, c.before, c.after)
	if len(diff) > maxDiff {
		diff = builtin.WithNote(diff[:strings.LastIndexByte(diff[:maxDiff], '\n')+1], "the rest of the diff is too long to show")
	}
	return strings.ToValidUTF8(diff, "\uFFFD")
}

// changing completes a tool whose plan works out a change, which Preview shows and Run makes.
func changing[Args any](s *Set, t tool.Tool, plan func(tool.Call, Args) (change, error)) tool.Tool {
	preview := tool.Func(func(_ context.Context, call tool.Call, args Args) (tool.Result, error) {
		c, err := plan(call, args)
		return tool.Result{Diff: c.diff()}, err
	})
	t.Preview = func(ctx context.Context, call tool.Call) string {
		if res, err := preview(ctx, call); err == nil {
			return res.Diff
		}
		return ""
	}
	t.Run = tool.Func(func(_ context.Context, call tool.Call, args Args) (tool.Result, error) {
		s.changing.Lock()
		defer s.changing.Unlock()
		c, err := plan(call, args)
		if err != nil {
			return tool.Result{}, err
		}
		return s.apply(call, c)
	})
	t.Effects = s.pathEffect(tool.Write)
	t.OutputSchema = builtin.Object(`"path":{"type":"string"},"created":{"type":"boolean"}`, "path", "created")
	return t
}

func (s *Set) apply(call tool.Call, c change) (tool.Result, error) {
	var changes []tool.Change
	if c.info == nil || c.before != c.after {
		if err := call.BeforeChange(c.path); err != nil {
			return tool.Result{}, fmt.Errorf("%s was not written: %w", c.name, err)
		}
		if err := c.save(c.after, c.info); err != nil {
			return tool.Result{}, c.fail("write", err)
		}
		changes = []tool.Change{{Path: c.path, Created: c.info == nil, Before: c.before, After: c.after}}
	}
	// An edit to one part of a file does not show the caller what others changed in the rest.
	if c.info == nil || !stale(call, c.path, c.before) {
		call.ReadHashes.Set(c.path, digest(c.after))
	}
	res, err := builtin.Result(c.summary, map[string]any{"path": c.name, "created": c.info == nil})
	res.Diff = c.diff()
	res.Changes = changes
	return res, err
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (s *Set) writeTool() tool.Tool {
	return changing(s, tool.Tool{
		Name:        "fs_write",
		View:        tool.View{Title: "Write"},
		Description: "Create a file, with its folders, or replace all of one. To change part of a file, use fs_edit.",
		Schema:      builtin.Object(`"path":{"type":"string"},"content":{"type":"string"}`, "path", "content"),
	}, s.planWrite)
}

func (s *Set) planWrite(call tool.Call, args writeArgs) (c change, err error) {
	if strings.HasSuffix(args.Path, "/") {
		return c, fmt.Errorf("%s names a folder; give a file's path, and its folders are made", args.Path)
	}
	if c.target, err = s.target(call, args.Path); err != nil {
		return c, err
	}
	verb := "Replaced"
	switch c.before, c.info, err = c.load(); {
	case errors.Is(err, fs.ErrNotExist):
		verb = "Created"
	case err != nil:
		return c, err
	case stale(call, c.path, c.before):
		return c, fmt.Errorf("%s has changed since you last read it, and was not written; read it again, and keep those changes", c.name)
	}
	c.after = args.Content
	c.summary = fmt.Sprintf("%s %s (%s).", verb, c.name, count(lineCount(c.after), "line"))
	if call.Caller == tool.ByModel {
		c.keepForm()
	}
	return c, nil
}

// keepForm keeps what fs_read does not show, and a model therefore cannot write back: a byte-order
// mark, and line ends that are all CRLF.
func (c *change) keepForm() {
	if lines := strings.Count(c.before, "\n"); lines > 0 && lines == strings.Count(c.before, "\r\n") && !strings.Contains(c.after, "\r") {
		c.after = strings.ReplaceAll(c.after, "\n", "\r\n")
		c.summary += " It keeps its CRLF line ends."
	}
	if strings.HasPrefix(c.before, builtin.BOM) && !strings.HasPrefix(c.after, builtin.BOM) && c.after != "" {
		c.after = builtin.BOM + c.after
		c.summary += " It keeps its byte-order mark."
	}
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
