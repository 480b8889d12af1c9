package shell

import (
	"fmt"
	"os"
	"strings"
)

// isListening asks the kernel, since a server that takes only one connection would spend it on a probe.
func isListening(port int) bool {
	const listen = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table) // a system may have no IPv6
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listen && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", port)) {
				return true
			}
		}
	}
	return false
}
