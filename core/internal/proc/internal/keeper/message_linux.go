package keeper

import (
	"errors"
	"io"
	"os"
	"runtime"
	"syscall"
)

// Kind says what a message means.
type Kind uint32

// The first two kinds go to the keeper, and the rest come from it.
const (
	// StartProgram is made by [Launch.Message].
	StartProgram Kind = iota
	// ReleaseGroup has as its files Number outputs, and then the legacy's file if there is one. Its field is the legacy's data.
	ReleaseGroup
	// Started has the process ID as its number, and the seccomp listener as its file if one was asked for.
	Started
	// Failed has an errno as its number, and the step that failed as its field.
	Failed
	// ExitedAlone has the wait status as its number.
	ExitedAlone
	// ExitedFirst is the same, but descendants are still running.
	ExitedFirst
	// AllHaveEnded follows ExitedFirst.
	AllHaveEnded
)

const (
	// maxFiles is how many files a message can carry.
	maxFiles = 64
	headSize = 12
)

// Message is sent over a Unix socket as its kind, its number and the size of the rest, and then each field
// after its length. Fields are not JSON, because arguments and variables need not be UTF-8.
type Message struct {
	Kind   Kind
	Number uint32
	Fields []string
	Files  []*os.File
}

func (m Message) closeFiles() {
	for _, file := range m.Files {
		file.Close()
	}
}

// appendNumber and numberAt stand in for encoding/binary, which a keeper cannot wait for.
func appendNumber(data []byte, n uint32) []byte {
	return append(data, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
}

func numberAt(data []byte) uint32 {
	return uint32(data[0]) | uint32(data[1])<<8 | uint32(data[2])<<16 | uint32(data[3])<<24
}

func (m Message) encode() []byte {
	size := 0
	for _, field := range m.Fields {
		size += 4 + len(field)
	}
	data := make([]byte, 0, headSize+size)
	data = appendNumber(data, uint32(m.Kind))
	data = appendNumber(data, m.Number)
	data = appendNumber(data, uint32(size))
	for _, field := range m.Fields {
		data = appendNumber(data, uint32(len(field)))
		data = append(data, field...)
	}
	return data
}

func decodeFields(body []byte) (fields []string, err error) {
	for len(body) > 0 {
		if len(body) < 4 || uint64(numberAt(body)) > uint64(len(body)-4) {
			return nil, errors.New("a message is cut short")
		}
		end := 4 + numberAt(body)
		fields = append(fields, string(body[4:end]))
		body = body[end:]
	}
	return fields, nil
}

// Send writes a message to a socket.
func Send(socket *os.File, m Message) error {
	if len(m.Files) > maxFiles {
		return syscall.EMFILE
	}
	var rights []byte
	if len(m.Files) > 0 {
		fds := make([]int, len(m.Files))
		for i, file := range m.Files {
			fds[i] = int(file.Fd())
		}
		rights = syscall.UnixRights(fds...)
	}
	conn, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	data := m.encode()
	sent, err := whenReady(conn.Write, func(fd int) (int, error) {
		return syscall.SendmsgN(fd, data, rights, nil, syscall.MSG_NOSIGNAL)
	})
	runtime.KeepAlive(m.Files)
	if err == nil && sent < len(data) {
		_, err = socket.Write(data[sent:])
	}
	return err
}

// Receive reads a message from a socket.
func Receive(socket *os.File) (m Message, err error) {
	conn, err := socket.SyscallConn()
	if err != nil {
		return m, err
	}
	var head [headSize]byte
	rights := make([]byte, syscall.CmsgSpace(4*maxFiles))
	rightsSize := 0
	received, err := whenReady(conn.Read, func(fd int) (n int, err error) {
		n, rightsSize, _, _, err = syscall.Recvmsg(fd, head[:], rights, syscall.MSG_CMSG_CLOEXEC)
		return n, err
	})
	if err != nil {
		return m, err
	}
	m.Files = filesIn(rights[:rightsSize])
	if _, err := io.ReadFull(socket, head[received:]); err != nil {
		return m, err
	}
	m.Kind = Kind(numberAt(head[:]))
	m.Number = numberAt(head[4:])
	body := make([]byte, numberAt(head[8:]))
	if _, err := io.ReadFull(socket, body); err != nil {
		return m, err
	}
	m.Fields, err = decodeFields(body)
	return m, err
}

// whenReady makes a system call through the Read or Write of a [syscall.RawConn], until it need not wait.
func whenReady(through func(func(fd uintptr) bool) error, call func(fd int) (int, error)) (n int, err error) {
	closed := through(func(fd uintptr) bool {
		n, err = call(int(fd))
		for errors.Is(err, syscall.EINTR) {
			n, err = call(int(fd))
		}
		return !errors.Is(err, syscall.EAGAIN)
	})
	if closed != nil {
		return 0, closed
	}
	return n, err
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
