//go:build !linux

package shell

import (
	"net"
	"strconv"
	"time"
)

// isListening connects to the port on this machine, and sends nothing.
func isListening(port int) bool {
	conn, err := net.DialTimeout("tcp", net.JoinHostPort("localhost", strconv.Itoa(port)), time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}
