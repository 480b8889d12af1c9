package files

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/core/tool"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (a writeArgs) path() string { return a.Path }

func (s *Set) writeTool() tool.Tool {
	return changing(s, tool.Tool{
		Name:        writeName,
		View:        tool.View{Title: "Write", Failure: builtin.Cause},
		NeedsTrust:  true,
		Description: "Create a file, with its folders, or replace all of one. To change part of a file, use fs_edit.",
		Schema:      builtin.Object(`"path":{"type":"string"},"content":{"type":"string"}`, "path", "content"),
	}, planWrite)
}

func planWrite(ctx context.Context, call tool.Call, args writeArgs, c change) (change, error) {
	if c.stale(call) {
		return c, c.staleError()
	}
	if step := stepOf(ctx, args); step != nil {
		return step.planned(c)
	}
	verb := "Created"
	if c.before.exists {
		verb = "Replaced"
	}
	bytes, kept, err := c.rewritten(call, args.Content)
	if err != nil {
		return c, c.unchanged(err)
	}
	c.after = holding(bytes)
	c.summary = fmt.Sprintf("%s %s (%s).%s", verb, c.name, plain.Count(lineCount(args.Content), "line"), kept)
	return c, nil
}

// rewritten returns the file's bytes with new content, in the form that it had. kept tells the caller of that.
func (c change) rewritten(call tool.Call, content string) (bytes, kept string, err error) {
	old, err := textOf(c.before.bytes)
	if err != nil || isBinary(old) {
		return content, "", nil //nolint:nilerr // what is not text has no form to keep
	}
	switch {
	case seesCells(call, c.path):
		content, err = writeNotebook(old, content)
	case !utf8.ValidString(old):
		view := viewOf(old)
		content, err = splice(old, view, []replacement{{0, len(view), toLF(content)}})
	}
	if err != nil {
		return "", "", err
	}
	if call.Caller == tool.ByModel {
		content, kept = keepForm(old, content)
	}
	bytes, err = bytesLike(c.before.bytes, content)
	if bytes != content {
		kept += " It stays UTF-16."
	}
	return bytes, kept, err
}

// keepForm keeps what fs_read does not show, and a model therefore cannot write back: a byte-order
// mark, and line ends that are all CRLF.
func keepForm(old, content string) (text, kept string) {
	lines := strings.Count(old, "\n")
	if lines > 0 && lines == strings.Count(old, "\r\n") && !strings.Contains(content, "\r") {
		content = strings.ReplaceAll(content, "\n", "\r\n")
		kept += " It keeps its CRLF line ends."
	}
	if strings.HasPrefix(old, textfile.BOM) && !strings.HasPrefix(content, textfile.BOM) && content != "" {
		content = textfile.BOM + content
		kept += " It keeps its byte-order mark."
	}
	return content, kept
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
