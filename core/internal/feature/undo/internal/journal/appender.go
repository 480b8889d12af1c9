package journal

import (
	"io"
	"os"
	"path/filepath"
)

// appender is a private file that is made on first use, and that each write joins whole or not at all.
type appender struct {
	path, header string
	file         *os.File
	size         int64
	unsynced     bool
}

func (a *appender) open() error {
	if err := os.MkdirAll(filepath.Dir(a.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(a.path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	a.size, err = file.Seek(0, io.SeekEnd)
	if err != nil {
		file.Close()
		return err
	}
	a.file = file
	return nil
}

// append returns the offset at which the last of the parts starts.
func (a *appender) append(parts ...[]byte) (offset int64, err error) {
	if a.file == nil {
		if err := a.open(); err != nil {
			return 0, err
		}
	}
	if a.size == 0 {
		parts = append([][]byte{[]byte(a.header)}, parts...)
	}
	end := a.size
	for _, part := range parts {
		offset = end
		if _, err := a.file.WriteAt(part, offset); err != nil {
			_ = a.file.Truncate(a.size) // or else the next write goes over it
			return 0, err
		}
		end += int64(len(part))
	}
	a.size, a.unsynced = end, true
	return offset, nil
}

func (a *appender) sync() error {
	if !a.unsynced || a.file == nil {
		return nil
	}
	a.unsynced = false
	return a.file.Sync()
}

func (a *appender) close() error {
	file := a.file
	if file == nil {
		return nil
	}
	a.file = nil
	return file.Close()
}
