// Package quickfile reads small files by the hundred, as a start with many plugins does. On Unix a file costs
// four system calls, where package os, with a look before the opening, makes eleven.
package quickfile

import (
	"errors"
	"sync"
)

// room is the size from which a file is not small.
const room = 64 << 10

// errUnusual is the error for a link, a large file, or anything else but a small, regular file.
var errUnusual = errors.New("it is not a small, regular file")

var buffers = sync.Pool{New: func() any { return new([room]byte) }}

// Read gives the bytes of a small, regular file to use, which must not keep them. It follows no link in the last
// part of path, and never waits for a named pipe. Its error is not for a user: the caller then reads the file in
// the usual way, which says what is wrong with it, if anything is.
func Read(path string, use func(data []byte)) error {
	buffer := buffers.Get().(*[room]byte)
	defer buffers.Put(buffer)
	n, err := read(path, buffer[:])
	if err == nil {
		use(buffer[:n])
	}
	return err
}
