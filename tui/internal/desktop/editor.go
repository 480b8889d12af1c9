// Package desktop reaches the programs around the terminal: the user's editor and the clipboard.
package desktop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/textfile"
	"kcode.invalid/kcode.git/tui/internal/dialog"
	"kcode.invalid/kcode.git/tui/internal/loop"
	"kcode.invalid/kcode.git/tui/internal/message"
	"kcode.invalid/kcode.git/tui/internal/paste"
)

// maxEdited bounds the file that the editor leaves.
const maxEdited = 64 << 20

// Desktop runs those programs.
type Desktop struct {
	loop *loop.Loop
	host *core.Host
	// pasted holds the files of the images that were pasted in this run.
	pasted []string
}

// edited says that the editor has ended.
type edited struct {
	request message.Edit
	text    string
	err     error
}

// New returns the desktop that the host's environment describes.
func New(l *loop.Loop, host *core.Host) *Desktop { return &Desktop{loop: l, host: host} }

// Update handles a message.
func (d *Desktop) Update(msg tea.Msg) {
	switch msg := msg.(type) {
	case message.Copy:
		d.copy(msg.Text)
	case message.Edit:
		d.edit(msg)
	case edited:
		d.onEdited(msg)
	case imageSaved:
		d.pasted = append(d.pasted, string(msg))
		d.loop.Send(message.Mention{Path: string(msg)})
	}
}

// Close removes the files of pasted images. Those that were sent live on in their sessions.
func (d *Desktop) Close() {
	for _, path := range d.pasted {
		_ = os.Remove(path) // the system clears its temporary folder in the end
	}
}

// edit hands the terminal to the user's editor, with the text in a file.
func (d *Desktop) edit(request message.Edit) {
	path, err := writeTemp("kcode-*.md", []byte(request.Text))
	if err != nil {
		d.onEdited(edited{request: request, err: err})
		return
	}
	program := cmp.Or(strings.TrimSpace(d.host.Getenv("VISUAL")), strings.TrimSpace(d.host.Getenv("EDITOR")))
	argv := []string{"sh", "-c", cmp.Or(program, "vi") + ` "$1"`, "sh"} // the variable may hold arguments
	if runtime.GOOS == "windows" {
		argv = strings.Fields(cmp.Or(program, "notepad"))
	}
	cmd := exec.CommandContext(d.loop.Context(), argv[0], append(argv[1:], path)...)
	cmd.Dir, cmd.Env = request.Dir, d.host.Environ()
	d.loop.Do(tea.Exec(paste.Command{Cmd: cmd}, func(err error) tea.Msg { return readEdited(request, path, err) }))
}

// readEdited leaves a file that cannot be read as text where it is, since it holds the user's work.
func readEdited(request message.Edit, path string, failure error) edited {
	if failure != nil {
		_ = os.Remove(path) // the failure is what matters
		return edited{request: request, err: fmt.Errorf("%w; $EDITOR names the program", failure)}
	}
	text, err := textfile.Read(path, maxEdited)
	if err == nil {
		_ = os.Remove(path) // the system clears its temporary folder in the end
	}
	return edited{request, strings.TrimRight(string(text), "\r\n"), err}
}

func (d *Desktop) onEdited(e edited) {
	if e.err != nil {
		d.loop.Send(message.Failure{Err: fmt.Errorf("the editor failed, so the text is as it was: %w", e.err)})
	}
	if e.request.Reply != nil {
		e.request.Reply <- dialog.Result{Text: e.text, Cancelled: e.err != nil}
	} else if e.err == nil {
		d.loop.Send(message.DraftEdited{Was: e.request.Text, Text: e.text})
	}
}

// writeTemp makes a file that only the user can read.
func writeTemp(pattern string, content []byte) (path string, err error) {
	file, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
