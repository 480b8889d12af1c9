package plugin

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/worker"
)

const workerKind = "plugin"

// Worker is the kind of worker that runs plugins. Give it to [worker.Main].
func Worker(runtimes ...Runtime) worker.Kind {
	return worker.Kind{Name: workerKind, New: func() worker.Handler {
		var instance Instance // a worker loads one plugin, before anything else
		return func(ctx context.Context, method string, body []byte, callback worker.Func) ([]byte, error) {
			host := func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
				return callback(ctx, name, args)
			}
			if instance != nil {
				// JSON holds no NUL, though a handler's ID might.
				i := bytes.LastIndexByte(body, 0)
				return instance.Invoke(ctx, Invocation{Role: method, Handler: string(body[:i]), Args: body[i+1:]}, host)
			}
			runtime, err := findRuntime(runtimes, Kind(method))
			if err != nil {
				return nil, err
			}
			code, err := decodeCode(body)
			if err == nil {
				instance, err = runtime.Load(ctx, code, host)
			}
			return nil, err
		}
	}}
}

func findRuntime(runtimes []Runtime, kind Kind) (Runtime, error) {
	i := slices.IndexFunc(runtimes, func(r Runtime) bool { return r.Kind() == kind })
	if i < 0 {
		return nil, fmt.Errorf("this program has no runtime for %s plugins; add runtime-%s", kind, strings.ToLower(string(kind)))
	}
	return runtimes[i], nil
}

// codeHeader is a line of JSON that the files follow, in name order. They can be megabytes, so they
// travel as they are.
type codeHeader struct {
	Code
	Sizes map[string]int
}

func encodeCode(code *Code) []byte {
	header := codeHeader{Code: *code, Sizes: map[string]int{}}
	header.Files, header.Confined = nil, true
	parts := [][]byte{nil, {'\n'}}
	for _, name := range slices.Sorted(maps.Keys(code.Files)) {
		header.Sizes[name] = len(code.Files[name])
		parts = append(parts, code.Files[name])
	}
	parts[0], _ = json.Marshal(header) // strings and numbers always encode
	return slices.Concat(parts...)
}

func decodeCode(body []byte) (*Code, error) {
	line, rest, _ := bytes.Cut(body, []byte{'\n'})
	var header codeHeader
	if err := json.Unmarshal(line, &header); err != nil {
		return nil, err
	}
	header.Files = map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(header.Sizes)) {
		size := header.Sizes[name]
		if size > len(rest) {
			return nil, errors.New("the plugin's code arrived cut short")
		}
		header.Files[name], rest = rest[:size:size], rest[size:]
	}
	return &header.Code, nil
}

// confined is an [Instance] in a worker.
type confined struct{ *worker.Worker }

func (c confined) load(ctx context.Context, kind Kind, code *Code, host Host) error {
	_, err := c.Call(ctx, string(kind), encodeCode(code), callback(host))
	return err
}

func (c confined) Invoke(ctx context.Context, call Invocation, host Host) (json.RawMessage, error) {
	return c.Call(ctx, call.Role, slices.Concat([]byte(call.Handler), []byte{0}, call.Args), callback(host))
}

func (c confined) Close() error {
	c.Kill()
	return nil
}

func callback(host Host) worker.Func {
	return func(ctx context.Context, name string, args []byte) ([]byte, error) { return host(ctx, name, args) }
}
