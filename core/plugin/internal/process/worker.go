package process

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/pure"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/worker"
)

// A worker gets up to three kinds of call, in this order:
//
//	method          body
//	"compile KIND"  the code; only if the runtime is a compiler
//	"KIND"          the code, unless it was compiled; this is the load
//	ROLE            the released IDs as JSON, the handler's ID and its arguments, with a NUL between; any number of these
const (
	workerKind    = "plugin"
	compilePrefix = "compile "
)

// confined is a [Process] in a worker, as the host sees it.
type confined struct {
	*worker.Worker
	job Job
	// compiled says that the worker has the code already.
	compiled bool
}

func startWorker(ctx context.Context, job Job, compiles bool) (Process, error) {
	code := job.Code
	bounds := worker.Options{MemoryMB: code.MemoryMB, Cores: 1}
	if compiles {
		bounds = worker.Options{MemoryMB: max(code.MemoryMB, compileMemoryMB), Dir: code.CacheDir}
	}
	w, err := worker.Start(ctx, workerKind, &bounds)
	if err != nil {
		return nil, err
	}
	c := &confined{Worker: w, job: job, compiled: compiles}
	if compiles {
		if err := c.compile(ctx); err != nil {
			w.Kill()
			return nil, err
		}
	}
	return c, nil
}

// compile runs the compiler, and then lowers the worker's memory limit to the plugin's.
func (c *confined) compile(ctx context.Context) error {
	if _, err := c.Call(ctx, compilePrefix+string(c.job.Kind), encodeCode(c.job.Code), nil); err != nil {
		return err
	}
	return c.Limit(ctx, c.job.Code.MemoryMB)
}

func (c *confined) Load(ctx context.Context, host abi.HostFunc) error {
	var body []byte
	if !c.compiled {
		body = encodeCode(c.job.Code)
	}
	_, err := c.Call(ctx, string(c.job.Kind), body, callback(host))
	return err
}

func (*confined) Wake(context.Context) error { return nil }

func (c *confined) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (json.RawMessage, error) {
	var released []byte
	if len(call.Released) > 0 {
		released, _ = json.Marshal(call.Released) // strings always encode
	}
	return c.Call(ctx, string(call.Role), bytes.Join([][]byte{released, []byte(call.Handler), call.Args}, []byte{0}), callback(host))
}

func (c *confined) Close() error {
	c.Kill()
	return nil
}

func callback(host abi.HostFunc) worker.Func {
	return func(ctx context.Context, name string, args []byte) ([]byte, error) { return host(ctx, name, args) }
}

// Worker is the kind of worker that runs plugins.
func Worker(runtimes []abi.Runtime) worker.Kind {
	return worker.Kind{Name: workerKind, New: func() worker.Handler { return (&server{runtimes: runtimes}).serve }}
}

// server is the inside of a worker. It loads one plugin, and every later call is an invocation.
type server struct {
	runtimes []abi.Runtime
	// code is kept from the compilation until the load.
	code    *abi.Code
	program abi.Program
	// local holds the functions of the plugin's dialect that are answered here.
	local map[string]*bind.Entry
}

func (s *server) serve(ctx context.Context, method string, body []byte, callback worker.Func) ([]byte, error) {
	host := func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		if len(name) > 255 {
			return nil, fmt.Errorf("the host has no function %.80q", name)
		}
		if entry := s.local[name]; entry != nil {
			return entry.Call(bind.Call{Context: ctx}, args)
		}
		return callback(ctx, name, args)
	}
	if s.program == nil {
		return nil, s.load(ctx, method, body, host)
	}
	released, body, _ := bytes.Cut(body, []byte{0})
	i := bytes.LastIndexByte(body, 0) // JSON holds no NUL, though a handler's ID might
	call := abi.Invocation{Role: abi.Role(method), Handler: string(body[:i]), Args: body[i+1:]}
	if err := wire.Decode(released, &call.Released); err != nil {
		return nil, err
	}
	result, err := s.program.Invoke(ctx, call, host)
	if err != nil {
		return nil, err
	}
	if err := CheckSize(result); err != nil {
		return nil, err
	}
	return result, nil
}

func (s *server) load(ctx context.Context, method string, body []byte, host abi.HostFunc) error {
	kind, compile := strings.CutPrefix(method, compilePrefix)
	runtime, err := FindRuntime(s.runtimes, abi.Kind(kind))
	if err != nil {
		return err
	}
	if s.code == nil {
		if s.code, err = decodeCode(body); err != nil {
			return err
		}
	}
	if compiler, ok := runtime.(abi.Compiler); ok && compile {
		return compiler.Compile(ctx, s.code)
	}
	s.local = map[string]*bind.Entry{}
	for _, entry := range pure.Table() {
		if f, _ := s.code.API.Find(entry.Name); f.Local {
			s.local[entry.Name] = &entry
		}
	}
	s.program, err = runtime.Load(ctx, s.code, host)
	s.code = nil
	return err
}

// codeHeader is a line of JSON that the files follow, in name order. They can be megabytes, so they
// travel as they are.
type codeHeader struct {
	abi.Code
	Sizes map[string]int
}

func encodeCode(code *abi.Code) []byte {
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

func decodeCode(body []byte) (*abi.Code, error) {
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
