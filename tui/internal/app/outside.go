package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/tui/internal/markdown"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// editOutside hands the terminal to the user's editor, with the draft in a file.
func (m *Model) editOutside(p *pane) {
	file, err := os.CreateTemp("", "kcode-*.md")
	if err == nil {
		_, err = file.WriteString(p.draft.Value())
		err = errors.Join(err, file.Close())
	}
	m.fail(p, err)
	if err != nil {
		return
	}
	program := cmp.Or(strings.TrimSpace(m.host.Getenv("VISUAL")), strings.TrimSpace(m.host.Getenv("EDITOR")))
	argv := []string{"sh", "-c", cmp.Or(program, "vi") + ` "$1"`, "sh"} // the variable may hold arguments
	if runtime.GOOS == "windows" {
		argv = strings.Fields(cmp.Or(program, "notepad"))
	}
	cmd := exec.CommandContext(m.ctx, argv[0], append(argv[1:], file.Name())...)
	cmd.Dir, cmd.Env = p.status.Dir, m.host.Environ()
	m.do(tea.ExecProcess(cmd, func(failure error) tea.Msg {
		defer os.Remove(file.Name())
		text, err := os.ReadFile(file.Name())
		return step(func() {
			if err = cmp.Or(failure, err); err != nil {
				m.fail(p, fmt.Errorf("the editor failed, so the draft is as it was: %w; $EDITOR names the program", err))
				return
			}
			p.draft.Set(strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n"))
			m.completion.close()
		})
	}))
}

// copyReply copies the last reply's Markdown. With choose set, it offers the reply's code blocks too.
func (m *Model) copyReply(choose bool) {
	reply := m.active.feed.Last(transcript.Assistant)
	if reply == nil {
		m.toast("There is no reply to copy yet")
		return
	}
	texts := append([]string{reply.Text}, markdown.CodeBlocks(reply.Text)...)
	if !choose || len(texts) == 1 {
		m.copy(reply.Text)
		return
	}
	items := []core.Item{{Label: "The whole reply"}}
	for i, code := range texts[1:] {
		items = append(items, core.Item{Label: fmt.Sprint("Code block ", i+1), Detail: code})
	}
	m.pick("Copy", items, func(i int) { m.copy(texts[i]) })
}

// copy asks the terminal, which works over SSH, and the system, since many terminals ignore the request.
func (m *Model) copy(text string) {
	text = plain.Text(text)
	m.do(tea.SetClipboard(text))
	m.toast(fmt.Sprintf("Copied %d characters", len([]rune(text))))
	var argv []string
	switch env := m.host.Getenv; {
	case env("TMUX") != "":
		argv = []string{"tmux", "load-buffer", "-w", "-"}
	case env("TERM_PROGRAM") == "Apple_Terminal":
		argv = []string{"pbcopy"}
	case env("WAYLAND_DISPLAY") != "":
		argv = []string{"wl-copy"}
	case env("DISPLAY") != "":
		argv = []string{"xclip", "-selection", "clipboard"}
	default:
		return
	}
	m.background(func() step {
		ctx, cancel := context.WithTimeout(m.ctx, 5*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Stdin, cmd.Env = strings.NewReader(text), m.host.Environ()
		_ = cmd.Run() // the terminal has been asked too
		return nil
	})
}
