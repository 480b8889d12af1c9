package files

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/internal/builtin"
	"kcode.invalid/kcode.git/core/tool"
)

type editArgs struct {
	Path       string `json:"path"`
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

func (s *Set) editTool() tool.Tool {
	return changing(s, tool.Tool{
		Name: "fs_edit",
		View: tool.View{Title: "Edit"},
		Description: "Replace text in a file. old_string must match exactly, indentation included and without fs_read's line numbers, " +
			"and only once unless replace_all is set.",
		Schema: builtin.Object(`"path":{"type":"string"},"old_string":{"type":"string"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}`,
			"path", "old_string", "new_string"),
	}, s.planEdit)
}

func (s *Set) planEdit(call tool.Call, args editArgs) (c change, err error) {
	switch args.Old {
	case "":
		return c, errors.New("old_string is empty; give the text to replace, or use fs_write for a whole file")
	case args.New:
		return c, errors.New("old_string and new_string are the same, so nothing would change")
	}
	if c.target, err = s.target(call, args.Path); err != nil {
		return c, err
	}
	if c.before, c.info, err = c.load(); errors.Is(err, fs.ErrNotExist) {
		return c, c.missing(call)
	}
	if err != nil {
		return c, err
	}
	after, lines, err := replace(c.before, args)
	if err != nil {
		return c, fmt.Errorf("%s was not changed: %w", c.name, err)
	}
	c.after, c.summary = after, fmt.Sprintf("Edited %s at %s.", c.name, lines)
	return c, nil
}

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// replace makes the edit, and says at which lines. Either kind of line end matches the other, and new
// lines end like the one that they are put in.
func replace(content string, args editArgs) (after, lines string, err error) {
	text, from, to := toLF(content), toLF(args.Old), toLF(args.New)
	exact := from == to // the edit is about line ends
	if exact {
		text, from, to = content, args.Old, args.New
	}
	starts, err := matches(text, from, args.ReplaceAll)
	if err != nil {
		return "", "", err
	}
	if grown := int64(len(starts)) * int64(len(to)-len(from)); grown > maxFile {
		return "", "", fmt.Errorf("%d replacements would add more than %d MB", len(starts), maxFile>>20)
	}
	if exact || len(text) == len(content) {
		return strings.ReplaceAll(text, from, to), describeLines(text, starts), nil
	}
	return splice(content, starts, from, to), describeLines(text, starts), nil
}

// matches returns where old starts in text: in one place, unless all is set.
func matches(text, old string, all bool) ([]int, error) {
	var starts []int
	for at := 0; ; at += len(old) {
		i := strings.Index(text[at:], old)
		if i < 0 {
			break
		}
		at += i
		starts = append(starts, at)
	}
	if len(starts) == 1 && !all {
		if i := strings.Index(text[starts[0]+1:], old); i >= 0 { // one that overlaps the first
			starts = append(starts, starts[0]+1+i)
		}
	}
	switch {
	case len(starts) == 0:
		return nil, miss(text, old)
	case len(starts) > 1 && !all:
		return nil, fmt.Errorf("old_string matches %d times, at %s; add the lines around the one you mean, or set replace_all", len(starts), describeLines(text, starts))
	}
	return starts, nil
}

// splice replaces from with to in content that has CRLF line ends. starts count each as one byte.
func splice(content string, starts []int, from, to string) string {
	// What the two have in common stays as it is, which matters where line ends are mixed.
	same := 0
	for same < min(len(from), len(to)) && from[same] == to[same] {
		same++
	}
	from, to = from[same:], to[same:]
	for from != "" && to != "" && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	var out strings.Builder
	var raw, counted int
	advance := func(until int) {
		for ; counted < until; counted++ {
			raw++
			if content[raw-1] == '\r' && strings.HasPrefix(content[raw:], "\n") {
				raw++
			}
		}
	}
	toCRLF, last, lineEnd := strings.ReplaceAll(to, "\n", "\r\n"), strings.LastIndexByte(content, '\n'), -1
	for _, start := range starts {
		kept := raw
		advance(start + same)
		out.WriteString(content[kept:raw])
		if at := min(raw, last); at > lineEnd {
			lineEnd = at + strings.IndexByte(content[at:], '\n')
		}
		if lineEnd > 0 && content[lineEnd-1] == '\r' {
			out.WriteString(toCRLF)
		} else {
			out.WriteString(to)
		}
		advance(start + same + len(from))
	}
	return out.String() + content[raw:]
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
