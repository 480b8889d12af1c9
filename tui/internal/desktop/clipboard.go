package desktop

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tui/internal/message"
)

const clipboardTimeout = 5 * time.Second

// copy asks the terminal, which works over SSH, and the system, since many terminals ignore the request.
func (d *Desktop) copy(text string) {
	text = plain.Text(text)
	d.loop.Do(tea.SetClipboard(text))
	d.loop.Send(message.Toast{Text: fmt.Sprintf("Copied %d characters", len([]rune(text)))})
	var argv []string
	switch env := d.host.Getenv; {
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
	d.loop.Go(func() tea.Msg {
		ctx, cancel := context.WithTimeout(d.loop.Context(), clipboardTimeout)
		defer cancel()
		cmd := d.command(ctx, argv)
		cmd.Stdin = strings.NewReader(text)
		_ = cmd.Run() // the terminal has been asked too
		return nil
	})
}

func (d *Desktop) command(ctx context.Context, argv []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = d.host.Environ()
	cmd.WaitDelay = time.Second
	return cmd
}

// These print the clipboard's image as a PNG in base 64, since neither language can write bytes to its output.
const (
	appleScript = `ObjC.import("AppKit"); var tiff = $.NSImage.alloc.initWithPasteboard($.NSPasteboard.generalPasteboard).TIFFRepresentation;
$.NSBitmapImageRep.imageRepWithData(tiff).representationUsingTypeProperties($.NSBitmapImageFileTypePNG, $()).
base64EncodedStringWithOptions(0).js`
	powerShell = `Add-Type -AssemblyName System.Windows.Forms; $png = New-Object IO.MemoryStream;
[Windows.Forms.Clipboard]::GetImage().Save($png, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($png.ToArray())`
)

// imageProgram returns the command that prints the clipboard's image, and whether it does so in base 64.
func (d *Desktop) imageProgram() (argv []string, encoded bool) {
	switch env := d.host.Getenv; {
	case runtime.GOOS == "windows", env("WSL_DISTRO_NAME") != "":
		return []string{"powershell.exe", "-NoProfile", "-STA", "-Command", powerShell}, true
	case env("WAYLAND_DISPLAY") != "":
		return []string{"wl-paste", "--type", "image/png"}, false
	case runtime.GOOS == "darwin":
		return []string{"osascript", "-l", "JavaScript", "-e", appleScript}, true
	case env("DISPLAY") != "":
		return []string{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}, false
	}
	return nil, false
}

// imageSaved is the file that now holds the clipboard's image.
type imageSaved string

// PasteImage saves the clipboard's image to a file, and has that mentioned in the draft.
func (d *Desktop) PasteImage() {
	d.loop.Go(func() tea.Msg {
		image, err := d.readImage()
		if errors.Is(err, errNoImage) {
			return message.Toast{Text: "There is no image in the clipboard"}
		}
		if err != nil {
			return message.Failure{Err: err}
		}
		path, err := writeTemp("image-*.png", image)
		if err != nil {
			return message.Failure{Err: fmt.Errorf("cannot save the clipboard's image: %w", err)}
		}
		return imageSaved(path)
	})
}

var errNoImage = errors.New("no image")

func (d *Desktop) readImage() ([]byte, error) {
	argv, encoded := d.imageProgram()
	if argv == nil {
		return nil, errors.New("there is no desktop here whose clipboard could be read; attach an image with @FILE")
	}
	ctx, cancel := context.WithTimeout(d.loop.Context(), clipboardTimeout)
	defer cancel()
	image, err := d.command(ctx, argv).Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("pasting an image needs the program %s; install it, or attach an image with @FILE", argv[0])
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not read the clipboard within %v", argv[0], clipboardTimeout)
	case err == nil && encoded:
		image, err = base64.StdEncoding.DecodeString(strings.TrimSpace(string(image)))
	}
	if err != nil || !bytes.HasPrefix(image, []byte("\x89PNG")) {
		return nil, errNoImage // each of the programs fails if the clipboard holds something else
	}
	return image, nil
}
