package proc

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"syscall"
)

// kind says what a message between this process and a keeper means.
type kind uint32

const (
	// To the keeper.
	startProgram kind = iota // fields are a launch; files are the program's, then the Landlock ruleset if there is a filter
	releaseGroup             // files are number outputs, then the legacy's file if there is one; fields are its data
	// From the keeper.
	started      // number is the process ID; files are the seccomp listener, if one was asked for
	failed       // number is an errno; fields are the step that failed
	exitedAlone  // number is the wait status
	exitedFirst  // the same, but descendants are still running
	allHaveEnded // follows exitedFirst
)

// maxFiles is how many files a message can carry.
const maxFiles = 64

// message is sent as its kind, its number and the size of the rest, and then each field after its length.
// Fields are not JSON, because arguments and variables need not be UTF-8.
type message struct {
	kind   kind
	number uint32
	fields []string
	files  []*os.File
}

func (m message) closeFiles() {
	for _, file := range m.files {
		file.Close()
	}
}

func send(conn *net.UnixConn, m message) error {
	if len(m.files) > maxFiles {
		return syscall.EMFILE
	}
	data := make([]byte, 12)
	for _, field := range m.fields {
		data = binary.NativeEndian.AppendUint32(data, uint32(len(field)))
		data = append(data, field...)
	}
	binary.NativeEndian.PutUint32(data, uint32(m.kind))
	binary.NativeEndian.PutUint32(data[4:], m.number)
	binary.NativeEndian.PutUint32(data[8:], uint32(len(data)-12))
	var rights []byte
	if len(m.files) > 0 {
		fds := make([]int, len(m.files))
		for i, file := range m.files {
			fds[i] = int(file.Fd())
		}
		rights = syscall.UnixRights(fds...)
	}
	n, _, err := conn.WriteMsgUnix(data, rights, nil)
	runtime.KeepAlive(m.files)
	if err == nil && n < len(data) {
		_, err = conn.Write(data[n:])
	}
	return err
}

func receive(conn *net.UnixConn) (m message, err error) {
	var head [12]byte
	rights := make([]byte, syscall.CmsgSpace(4*maxFiles))
	n, rightsSize, _, _, err := conn.ReadMsgUnix(head[:], rights)
	if err != nil {
		return m, err
	}
	m.files = filesIn(rights[:rightsSize])
	if _, err := io.ReadFull(conn, head[n:]); err != nil {
		return m, err
	}
	m.kind = kind(binary.NativeEndian.Uint32(head[:]))
	m.number = binary.NativeEndian.Uint32(head[4:])
	body := make([]byte, binary.NativeEndian.Uint32(head[8:]))
	if _, err := io.ReadFull(conn, body); err != nil {
		return m, err
	}
	for len(body) > 0 {
		if len(body) < 4 || int(binary.NativeEndian.Uint32(body)) > len(body)-4 {
			return m, errors.New("a message is cut short")
		}
		end := 4 + binary.NativeEndian.Uint32(body)
		m.fields = append(m.fields, string(body[4:end]))
		body = body[end:]
	}
	return m, nil
}

func filesIn(rights []byte) (files []*os.File) {
	controls, _ := syscall.ParseSocketControlMessage(rights) // the kernel wrote it
	for _, control := range controls {
		fds, _ := syscall.ParseUnixRights(&control)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "passed"))
		}
	}
	return files
}

// unixConn takes over a socket.
func unixConn(fd int) (*net.UnixConn, error) {
	file := os.NewFile(uintptr(fd), "keeper")
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// launch is a program to start.
type launch struct {
	path, dir string
	// filter is the seccomp program of a restricted one.
	filter    string
	args, env []string
}

func (l launch) message(files []*os.File) message {
	fields := append([]string{l.path, l.dir, l.filter}, l.args...)
	return message{kind: startProgram, number: uint32(len(l.args)), fields: append(fields, l.env...), files: files}
}

func launchIn(m message) launch {
	rest := m.fields[3:]
	return launch{path: m.fields[0], dir: m.fields[1], filter: m.fields[2], args: rest[:m.number], env: rest[m.number:]}
}
