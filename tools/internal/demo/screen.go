package demo

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
)

// The styles, as SGR parameters.
const normal, bold, dim, red, green, yellow, cyan = "0", "1", "2", "31", "32", "33", "36"

type screen struct {
	out    io.Writer
	colour bool
}

func (s screen) print(style, text string) {
	text = plain.Text(text)
	if s.colour {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	fmt.Fprintln(s.out, text)
}

func (s screen) show(e event.Event) {
	switch d := e.Data.(type) {
	case event.MessageEndData:
		s.print(normal, "\n"+d.Text)
	case event.ToolStartedData:
		s.print(cyan, fmt.Sprintf("  %s %s", d.Tool, d.Args))
	case event.WarningData:
		s.print(yellow, d.Message)
	case event.ToolFinishedData:
		for line := range strings.SplitSeq(strings.TrimSpace(cmp.Or(d.Diff, d.Text)), "\n") {
			style := dim
			if d.IsError {
				style = yellow
			} else if d.Diff != "" && line != "" {
				style = cmp.Or(map[byte]string{'+': green, '-': red}[line[0]], dim)
			}
			s.print(style, "  │ "+line)
		}
	}
}
