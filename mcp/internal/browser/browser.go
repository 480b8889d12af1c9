// Package browser opens web pages for the user.
package browser

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// Open shows a page in $BROWSER or the system's browser. It may do nothing, as on a remote machine,
// so the caller also shows the address. Other schemes than HTTP's are refused, since a server chose
// the address and they could start any program.
func Open(address string) {
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return
	}
	command := []string{"xdg-open"}
	switch chosen := strings.Fields(os.Getenv("BROWSER")); {
	case len(chosen) > 0:
		command = chosen
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return // xdg-open would start a text browser on kcode's terminal.
	}
	cmd := exec.Command(command[0], append(command[1:], address)...)
	if cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}
