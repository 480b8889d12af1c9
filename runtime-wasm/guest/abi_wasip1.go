package guest

import (
	"encoding/json"
	"fmt"
	"runtime/debug"
	"unsafe"
)

//go:wasmimport kcode call
func hostCall(function, args string) int64

//go:wasmimport kcode try_call
func hostTryCall(function, args string) int64

//go:wasmimport kcode set_invoke_result
func setResult(result string, isError bool)

func mustCall(function string, args []byte) { take(hostCall(function, string(args))) }

func tryCall(function string, args []byte) []byte { return take(hostTryCall(function, string(args))) }

// blocks keeps what the host has allocated from the collector, by address.
var blocks = map[uint32][]byte{}

//go:wasmexport __alloc
func alloc(size uint32) uint32 {
	block := make([]byte, size, size+1) // empty blocks need addresses of their own
	address := uint32(uintptr(unsafe.Pointer(unsafe.SliceData(block))))
	blocks[address] = block
	return address
}

//go:wasmexport __free
func free(address, _ uint32) { delete(blocks, address) }

// take returns the block that an import has returned, or nil for -1.
func take(packed int64) []byte {
	address := uint32(packed >> 32)
	defer delete(blocks, address)
	return blocks[address]
}

// reusable tells kcode to keep an instance, since starting Go's runtime costs far more than a call.
//
//go:wasmexport __reusable
func reusable() {}

// register has nothing to do: the init functions have already run.
//
//go:wasmexport register
func register() {}

//go:wasmexport invoke
func invoke(name, _, arg, _ uint32) {
	result, err := run(Handler(blocks[name]), blocks[arg])
	if err != nil {
		result, _ = json.Marshal(err.Error()) // a string always encodes
	}
	setResult(string(result), err != nil)
}

// run calls a handler, and returns its value as JSON. A panic is an error, with its stack in the log.
func run(id Handler, arg []byte) (result []byte, err error) {
	defer func() {
		if r := recover(); r != nil {
			_, _ = Call[any]("log", string(debug.Stack()))
			err = fmt.Errorf("panic in %s: %v", id, r)
		}
	}()
	handler := handlers[id]
	if handler == nil {
		return nil, fmt.Errorf("this instance has no handler %q: make handlers in an init function", id)
	}
	value, err := handler(arg)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}
