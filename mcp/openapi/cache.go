package openapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"

	"kcode.invalid/kcode.git/mcp/openapi/internal/spec"
)

// cacheVersion rises whenever the format changes, or package spec makes something else of a description.
const cacheVersion = 2

// unusedFor is how long a cache file stays after it was last written or checked.
const unusedFor = 30 * 24 * time.Hour

// entry is what the cache holds of one description. Its file has the entry as one line of JSON, and then
// each operation's description, input schema and output schema, every one ended by a NUL. Those are most
// of the bytes, and are used where they lie without being parsed.
type entry struct {
	Version int `json:"version"`
	// Stamps holds the size and the time of each file that a local description was read from.
	Stamps map[string]string `json:"stamps,omitempty"`
	// Digest is that of a description from the web, if it is one file.
	Digest string    `json:"digest,omitempty"`
	API    *spec.API `json:"api"`

	// checked is the time of the cache's file.
	checked time.Time
}

// stamp returns "" for a file that is not there.
func stamp(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

func (e *entry) filesUnchanged() bool {
	for path, then := range e.Stamps {
		if stamp(path) != then {
			return false
		}
	}
	return len(e.Stamps) > 0
}

// readCache returns nil for a file that is missing, damaged or of another version.
func readCache(path string) *entry {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	data, err := os.ReadFile(path)
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	e := &entry{checked: info.ModTime()}
	if err != nil || json.Unmarshal(line, e) != nil || e.Version != cacheVersion || e.API == nil {
		return nil
	}
	parts := bytes.Split(rest, []byte{0})
	if len(parts) != 3*len(e.API.Operations)+1 {
		return nil
	}
	for i := range e.API.Operations {
		op := &e.API.Operations[i]
		op.Description, op.Input = string(parts[3*i]), parts[3*i+1]
		if output := parts[3*i+2]; len(output) > 0 {
			op.Output = output
		}
	}
	return e
}

// write reports no failure, which costs only time.
func (e *entry) write(path string) {
	if path == "" || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		return
	}
	e.Version = cacheVersion
	var out bytes.Buffer
	_ = json.NewEncoder(&out).Encode(e) // it holds only texts and flags
	for _, op := range e.API.Operations {
		for _, part := range [][]byte{bytes.ReplaceAll([]byte(op.Description), []byte{0}, nil), op.Input, op.Output} {
			out.Write(part)
			out.WriteByte(0)
		}
	}
	prune(filepath.Dir(path))
	_ = atomic.WriteFile(path, &out)
}

func prune(dir string) {
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > unusedFor {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}
