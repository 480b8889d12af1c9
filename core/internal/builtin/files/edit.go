package files

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/tool"
)

type editArgs struct {
	Path       string `json:"path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
}

func (a editArgs) path() string { return a.Path }

func (s *Set) editTool() tool.Tool {
	return changing(s, tool.Tool{
		Name:       editName,
		View:       tool.View{Title: "Edit", Failure: builtin.Cause},
		NeedsTrust: true,
		Description: "Replace text in a file. old_string must match exactly, indentation included and without fs_read's line numbers, " +
			"and only once unless replace_all is set.",
		Schema: builtin.Object(`"path":{"type":"string"},"old_string":{"type":"string"},"new_string":{"type":"string"},`+
			`"replace_all":{"type":"boolean"}`, "path", "old_string", "new_string"),
	}, planEdit)
}

func planEdit(ctx context.Context, call tool.Call, args editArgs, c change) (change, error) {
	if step := stepOf(ctx, args); step != nil {
		return step.planned(c)
	}
	switch {
	case args.Old == "":
		return c, errors.New("old_string is empty; give the text to replace, or use fs_write for a whole file")
	case args.Old == args.New:
		return c, errors.New("old_string and new_string are the same, so nothing would change")
	case !c.before.exists:
		return c, c.missing(call)
	}
	text, err := textOf(c.before.bytes)
	if err != nil {
		return c, c.unchanged(err)
	}
	var lines string
	text, asCells, err := editText(call, c.path, text, func(text string) (after string, err error) {
		after, lines, err = replace(text, args)
		return after, err
	})
	if err == nil {
		text, err = bytesLike(c.before.bytes, text)
	}
	if err != nil {
		return c, c.unchanged(err)
	}
	c.after = holding(text)
	c.summary = fmt.Sprintf("Edited %s at %s.", c.name, lines)
	if asCells {
		c.summary = fmt.Sprintf("Edited %s. Its outputs are still those of the last run.", c.name)
	}
	return c, nil
}

// replace makes the edit, and says at which lines. Either kind of line end matches the other.
func replace(text string, args editArgs) (after, lines string, err error) {
	view, from, to := viewOf(text), viewOf(args.Old), viewOf(args.New)
	aboutLineEnds := from == to
	if aboutLineEnds {
		view, from, to = text, args.Old, args.New
	}
	starts := matches(view, from, args.ReplaceAll)
	switch {
	case len(starts) == 0:
		return "", "", miss(view, from, to, "old_string")
	case len(starts) > 1 && !args.ReplaceAll:
		const format = "old_string matches %d times, at %s; add the lines around the one you mean, or set replace_all"
		return "", "", fmt.Errorf(format, len(starts), describeLines(view, starts))
	case int64(len(starts))*int64(len(to)-len(from)) > maxFile:
		return "", "", fmt.Errorf("%d replacements would add more than %d MB", len(starts), maxFile>>20)
	case aboutLineEnds || view == text:
		return strings.ReplaceAll(text, from, to), describeLines(view, starts), nil
	}
	replacements := make([]replacement, len(starts))
	for i, start := range starts {
		replacements[i] = replacement{start, start + len(from), to}
	}
	after, err = splice(text, view, replacements)
	return after, describeLines(view, starts), err
}

// matches returns where old starts in view. Unless all is set, one that overlaps the first counts too.
func matches(view, old string, all bool) []int {
	var starts []int
	for at := 0; ; at += len(old) {
		i := strings.Index(view[at:], old)
		if i < 0 {
			break
		}
		at += i
		starts = append(starts, at)
	}
	if len(starts) == 1 && !all {
		if i := strings.Index(view[starts[0]+1:], old); i >= 0 {
			starts = append(starts, starts[0]+1+i)
		}
	}
	return starts
}

// describeLines names the lines of the first few offsets.
func describeLines(text string, starts []int) string {
	const most = 10
	var numbers []string
	for _, start := range starts[:min(len(starts), most)] {
		numbers = append(numbers, strconv.Itoa(1+strings.Count(text[:start], "\n")))
	}
	switch list := strings.Join(numbers, ", "); {
	case len(starts) == 1:
		return "line " + list
	case len(starts) > most:
		return fmt.Sprintf("lines %s and %d more", list, len(starts)-most)
	default:
		return "lines " + list
	}
}
