package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"kcode.invalid/kcode.git/core/plugin/abi"
)

// instance is one copy of a module, which serves one call at a time.
type instance struct {
	plugin *Plugin
	module api.Module
	memory memory
	// The exports are looked up once, since each look-up allocates a stack.
	alloc, free, invoke api.Function
	stdout, stderr      output
	// started is the size of the memory once the guest had registered.
	started  int
	snapshot *snapshot

	// The rest belongs to the current call.
	ctx  context.Context
	host abi.HostFunc
	// aborted is why an import ended the call.
	aborted error
	// acted is set once the guest has asked the host for anything.
	acted      bool
	allocating bool
	result     []byte
	isError    bool
}

type instanceKey struct{}

func instanceOf(ctx context.Context) *instance { return ctx.Value(instanceKey{}).(*instance) }

// begin readies the instance for a call.
func (in *instance) begin(ctx context.Context, host abi.HostFunc) {
	in.ctx, in.host = context.WithValue(ctx, instanceKey{}, in), host
	in.acted, in.result, in.isError, in.memory.refused = false, nil, false, false
	in.stdout.head, in.stderr.head = nil, nil
}

// end logs what the call left unfinished, and explains its error.
func (in *instance) end(err error) error {
	in.stdout.flush()
	in.stderr.flush()
	if err != nil {
		err = in.explain(err)
	}
	in.ctx, in.host = nil, nil
	return err
}

// start makes an instance, and runs the guest's start-up and its register function.
func (p *Plugin) start(ctx context.Context, host abi.HostFunc) (*instance, error) {
	in := &instance{plugin: p, memory: memory{budget: &p.budget}}
	in.begin(ctx, host)
	if err := in.end(in.start()); err != nil {
		in.close()
		return nil, err
	}
	in.started, in.snapshot = len(in.memory.bytes), in.takeSnapshot()
	return in, nil
}

func (in *instance) start() (err error) {
	p, config := in.plugin, in.plugin.config
	if p.system {
		config = in.systemConfig()
	}
	// wazero cannot be refused a module's first pages, so they are set aside before it asks.
	if in.memory.Reallocate(uint64(p.initialMemory)) == nil {
		return errMemory
	}
	module, err := p.runtime.InstantiateModule(experimental.WithMemoryAllocator(in.ctx, &in.memory), p.module, config)
	if err != nil {
		return err
	}
	in.module = module
	if p.convention.start != "" {
		_, err := module.ExportedFunction(p.convention.start).Call(in.ctx)
		if module.IsClosed() && p.convention.start == "_start" {
			in.aborted = errors.New("the module is a program, which exits: " +
				"build it as a library (in Go, -buildmode=c-shared; in Rust, crate-type cdylib)")
			return in.aborted
		}
		if err != nil {
			return err
		}
	}
	results, err := module.ExportedFunction("register").Call(in.ctx)
	if err == nil && in.isError {
		in.aborted = errors.New(errorText(in.result))
		return in.aborted
	}
	if err != nil || len(results) == 0 {
		return err
	}
	return in.registerManifest(results[0])
}

// registerManifest registers the tools that a guest of the JSON convention lists.
func (in *instance) registerManifest(packed uint64) error {
	text, err := in.unpack("register returned", packed)
	if err != nil || len(text) == 0 {
		return err
	}
	if err := checkJSON("what register returned", text); err != nil {
		return err
	}
	var manifest struct {
		Tools []struct {
			Name, Description string
			Schema            json.RawMessage
			ReadOnly          bool `json:"read_only"`
		}
	}
	if json.Unmarshal(text, &manifest) != nil || manifest.Tools == nil {
		return fmt.Errorf(`register must return {"tools": [{"name": …, "description": …}]}, not %s`, excerpt(text))
	}
	for _, t := range manifest.Tools {
		options := map[string]any{"read_only": t.ReadOnly}
		if t.Schema != nil {
			options["schema"] = t.Schema
		}
		if _, err := in.callHost("register_tool", mustJSON([]any{t.Name, t.Description, t.Name, options})); err != nil {
			return err
		}
	}
	return nil
}

// run calls invoke, and leaves its outcome in result and isError.
func (in *instance) run(handler string, arg []byte) error {
	inputs := [][]byte{[]byte(handler), arg}
	if in.plugin.convention.json {
		inputs = [][]byte{slices.Concat([]byte(`{"name":`), mustJSON(handler), []byte(`,"args":`), arg, []byte("}"))}
	}
	params := make([]uint64, 0, 4)
	for _, input := range inputs {
		pointer, err := in.give(input)
		if err != nil {
			return err
		}
		params = append(params, pointer, uint64(len(input)))
	}
	results, err := in.export(&in.invoke, "invoke").Call(in.ctx, params...)
	if err == nil && len(results) > 0 && results[0] != absent {
		in.result, err = in.unpack("invoke returned", results[0])
	}
	for ; err == nil && in.plugin.convention.reusable && len(params) > 0; params = params[2:] {
		err = in.export(&in.free, "__free").CallWithStack(in.ctx, params[:2])
	}
	return err
}

func (in *instance) export(known *api.Function, name string) api.Function {
	if *known == nil {
		*known = in.module.ExportedFunction(name)
	}
	return *known
}

// give copies data into a block from the guest's __alloc, and returns its address.
func (in *instance) give(data []byte) (uint64, error) {
	stack := []uint64{uint64(len(data))}
	in.allocating = true
	err := in.export(&in.alloc, "__alloc").CallWithStack(in.ctx, stack)
	in.allocating = false
	if err != nil {
		return 0, err
	}
	block, err := in.view("__alloc returned", stack[0], uint64(len(data)))
	if err != nil {
		return 0, fmt.Errorf("%w: it must grow the memory to fit", err)
	}
	if uint32(stack[0]) == 0 && in.memory.refused { // how malloc fails
		return 0, errors.New("__alloc returned 0")
	}
	copy(block, data)
	return uint64(uint32(stack[0])), nil
}

// view returns a part of the guest's memory, which is good until the guest runs again.
func (in *instance) view(what string, pointer, length uint64) ([]byte, error) {
	start, size := uint64(uint32(pointer)), uint64(uint32(length))
	if start+size > uint64(len(in.memory.bytes)) {
		return nil, fmt.Errorf("%s %d bytes at %#x, which is out of range for a memory of %d bytes", what, size, start, len(in.memory.bytes))
	}
	return in.memory.bytes[start : start+size], nil
}

// unpack copies the bytes that a packed i64 points to.
func (in *instance) unpack(what string, packed uint64) ([]byte, error) {
	if packed == absent {
		return nil, nil
	}
	view, err := in.view(what, packed>>32, packed)
	return slices.Clone(view), err
}

// callHost returns nil for no value.
func (in *instance) callHost(name string, args []byte) ([]byte, error) {
	in.acted = true
	result, err := in.host(in.ctx, name, args)
	if err != nil || len(result) == 0 || string(result) == "null" {
		return nil, err
	}
	return result, nil
}

// abortOn unwinds the guest from inside an import, unless err is nil. wazero recovers the panic.
func (in *instance) abortOn(err error) {
	if err == nil {
		return
	}
	if in.aborted == nil {
		in.aborted = err
	}
	panic(err)
}

func (in *instance) close() {
	if in.module != nil {
		_ = in.module.Close(context.Background()) // it holds no file that could fail to close
	}
	in.memory.release()
}
