//go:build linux && (amd64 || arm64)

package gate

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// This file asks the kernel who listens on an address now. A list of the gate's own would go on calling
// a port the sandbox's after it had closed, and another program had taken it.

// tcpListeners returns the inodes of the sockets that could accept a connection to a loopback address.
func tcpListeners(to netip.AddrPort) (inodes []uint64, err error) {
	const listening = "0A"
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		err := readTable(table, func(fields []string) (more bool) {
			if len(fields) < 10 || fields[3] != listening {
				return false // the listeners come first
			}
			if local, ok := parseAddress(fields[1]); ok && accepts(local, to) {
				inode, _ := strconv.ParseUint(fields[9], 10, 64) // 0 is nobody's
				inodes = append(inodes, inode)
			}
			return true
		})
		if err != nil && (table == "/proc/net/tcp" || !errors.Is(err, fs.ErrNotExist)) { // IPv6 may be off
			return nil, err
		}
	}
	return inodes, nil
}

func accepts(local, to netip.AddrPort) bool {
	ip := local.Addr()
	return local.Port() == to.Port() && (ip == to.Addr() || ip.IsUnspecified() && (ip.Is6() || to.Addr().Is4()))
}

// parseAddress reads an address as the kernel prints it: in hexadecimal, as words in the machine's byte order.
func parseAddress(text string) (address netip.AddrPort, ok bool) {
	words, portText, _ := strings.Cut(text, ":")
	data, err := hex.DecodeString(words)
	if err != nil || len(data)%4 != 0 {
		return address, false
	}
	for word := data; len(word) > 0; word = word[4:] {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	ip, ok := netip.AddrFromSlice(data)
	port, err := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(ip.Unmap(), uint16(port)), ok && err == nil
}

// abstractListeners returns the inodes of the sockets that listen on a name in the abstract namespace.
func abstractListeners(name string) (inodes []uint64, err error) {
	const listening = "00010000"
	if strings.ContainsAny(name, " \t\n\r") {
		return nil, errors.New("the kernel's table cannot show such a name")
	}
	shown := "@" + strings.ReplaceAll(name, "\x00", "@")
	err = readTable("/proc/net/unix", func(fields []string) (more bool) {
		if len(fields) == 8 && fields[3] == listening && fields[7] == shown {
			inode, _ := strconv.ParseUint(fields[6], 10, 64) // 0 is nobody's
			inodes = append(inodes, inode)
		}
		return true
	})
	return inodes, err
}

// readTable passes the rows below a table's heading to row, until that wants no more.
func readTable(path string, row func(fields []string) (more bool)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Scan()
	for lines.Scan() {
		if !row(strings.Fields(lines.Text())) {
			break
		}
	}
	return lines.Err()
}
