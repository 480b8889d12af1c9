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

// compilePrefix marks the call that runs a [Compiler]. The rest of its method is the kind, as all of a load's is.
const compilePrefix = "compile "

// Worker is the kind of worker that runs plugins. Give it to [worker.Main].
func Worker(runtimes ...Runtime) worker.Kind {
	return worker.Kind{Name: workerKind, New: func() worker.Handler { return (&server{runtimes: runtimes}).serve }}
}

// server is the inside of a worker. It loads one plugin, and every later call is an invocation.
type server struct {
	runtimes []Runtime
	code     *Code
	instance Instance
}

func (s *server) serve(ctx context.Context, method string, body []byte, callback worker.Func) ([]byte, error) {
	host := func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		if len(name) > 255 {
			return nil, fmt.Errorf("the host has no function %.80q", name)
		}
		return callback(ctx, name, args)
	}
	if s.instance != nil {
		i := bytes.LastIndexByte(body, 0) // JSON holds no NUL, though a handler's ID might
		result, err := s.instance.Invoke(ctx, Invocation{Role: method, Handler: string(body[:i]), Args: body[i+1:]}, host)
		if len(result) > maxData {
			return nil, resultTooLarge(len(result))
		}
		return result, err
	}
	kind, compile := strings.CutPrefix(method, compilePrefix)
	runtime, err := findRuntime(s.runtimes, Kind(kind))
	if err == nil && s.code == nil {
		s.code, err = decodeCode(body)
	}
	if err != nil {
		return nil, err
	}
	if compiler, ok := runtime.(Compiler); ok && compile {
		return nil, compiler.Compile(ctx, s.code)
	}
	s.instance, err = runtime.Load(ctx, s.code, host)
	s.code = nil
	return nil, err
}

func resultTooLarge(size int) error {
	return fmt.Errorf("its result of %d bytes is past the limit of %d MB; return less", size, maxData>>20)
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
type confined struct {
	*worker.Worker
	// compiled says that the worker has the code already.
	compiled bool
}

func (c confined) load(ctx context.Context, kind Kind, code *Code, host Host) error {
	var body []byte
	if !c.compiled {
		body = encodeCode(code)
	}
	_, err := c.Call(ctx, string(kind), body, callback(host))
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
