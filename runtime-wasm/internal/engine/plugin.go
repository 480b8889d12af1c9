// Package engine runs one Wasm plugin on wazero.
package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/tetratelabs/wazero"
	"kcode.invalid/kcode.git/core/plugin/abi"
)

// maxIdle serves a call and one nested in it, such as a gate on the plugin's own run_tool.
const maxIdle = 2

// Plugin is a compiled module and its instances. Each call has an instance to itself, so calls may
// overlap and nest.
type Plugin struct {
	*Module
	name, file string
	convention convention
	// system is set when the module imports from WASI or from AssemblyScript's "env".
	system        bool
	config        wazero.ModuleConfig
	initialMemory int64
	budget        budget
	transcript    transcript

	mu sync.Mutex
	// idle holds the instances for the next calls, the latest to be used at its end.
	idle []*instance
	// running counts the calls. The last one to leave a closed plugin releases its code.
	running int
	closed  bool
}

// Load runs the module's register function. The module then belongs to the plugin, or is released.
func (m *Module) Load(ctx context.Context, code *abi.Code, host abi.HostFunc) (*Plugin, error) {
	p := &Plugin{Module: m, name: code.Name, file: code.Entry, config: baseConfig()}
	p.transcript = transcript{api: code.API, answers: map[question][]answer{}}
	p.budget.limit = min(int64(cmp.Or(code.MemoryMB, 128))<<20, math.MaxInt)
	var first *instance
	err := p.link(ctx, code.API)
	if err == nil {
		first, err = p.start(ctx, p.transcript.record(host))
	}
	if err != nil {
		_ = m.close()
		return nil, err
	}
	p.idle = []*instance{first}
	return p, nil
}

// link provides the module's imports, and reports every way in which it departs from the ABI.
func (p *Plugin) link(ctx context.Context, host abi.API) (err error) {
	if p.system, err = link(ctx, host, p.runtime, p.module); err != nil {
		return fmt.Errorf("%s: %w", p.file, err)
	}
	var faults []error
	p.convention, faults = checkExports(p.module)
	faults = append(faults, checkImports(host, p.runtime, p.module)...)
	if memory := p.module.ExportedMemories()["memory"]; memory != nil {
		if p.initialMemory = int64(memory.Min()) * pageSize; p.initialMemory > p.budget.limit {
			faults = append(faults, fmt.Errorf(
				"the module starts with %d pages of memory, which is over the limit of %d MB (plugin_limits.memory_mb)",
				memory.Min(), p.budget.limit>>20))
		}
	}
	const most = 10
	if len(faults) > most {
		faults = append(faults[:most], fmt.Errorf("and %d more faults", len(faults)-most))
	}
	for i, fault := range faults {
		faults[i] = fmt.Errorf("%s: %w", p.file, fault)
	}
	return errors.Join(faults...)
}

// Invoke implements [abi.Program].
func (p *Plugin) Invoke(ctx context.Context, call abi.Invocation, host abi.HostFunc) (json.RawMessage, error) {
	arg, err := firstArgument(call.Args)
	if err != nil {
		return nil, err
	}
	in, err := p.enter()
	if err != nil {
		return nil, err
	}
	kept := in != nil && p.convention.reusable
	in, err = p.attempt(ctx, in, call.Handler, arg, host)
	// What earlier calls leaked may be to blame, and a call that has done nothing yet can start again.
	if errors.Is(err, errMemory) && kept && !in.acted {
		in.close()
		p.mu.Lock()
		p.dropIdle(0)
		p.mu.Unlock()
		in, err = p.attempt(ctx, nil, call.Handler, arg, host)
	}
	// wazero may still close an instance whose context ended just as its call did.
	defer p.leave(in, err == nil && ctx.Err() == nil)
	if err != nil {
		return nil, err
	}
	return p.outcome(call.Role, in.result, in.isError)
}

// attempt runs a handler in an instance, or in a new one if in is nil. It returns the instance, if
// there is one, whether or not the handler failed.
func (p *Plugin) attempt(ctx context.Context, in *instance, handler string, arg []byte, host abi.HostFunc) (_ *instance, err error) {
	if in == nil {
		if in, err = p.start(ctx, p.transcript.replay(host)); err != nil {
			return nil, err
		}
	}
	in.begin(ctx, host)
	return in, in.end(in.run(handler, arg))
}

// enter counts a call, and takes an idle instance if there is one.
func (p *Plugin) enter() (in *instance, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fmt.Errorf("the plugin %s is closed", p.name)
	}
	p.running++
	if last := len(p.idle) - 1; last >= 0 {
		in, p.idle = p.idle[last], p.idle[:last]
	}
	return in, nil
}

// leave ends a call. It keeps a sound instance that can be made fresh again, or that asks for it, as
// long as that leaves the next call three quarters of the plugin's memory, however much has leaked.
func (p *Plugin) leave(in *instance, sound bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running--
	if sound && (p.convention.reusable || in.rewind()) && p.budget.used.Load()-int64(in.started) <= p.budget.limit/4 {
		p.idle = append(p.idle, in)
		p.dropIdle(maxIdle)
	} else if in != nil {
		in.close()
	}
	_ = p.release()
}

// Close implements [abi.Program]. Calls that are running keep what they need until they return.
func (p *Plugin) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil
	}
	p.closed = true
	return p.release()
}

func (p *Plugin) release() error {
	if !p.closed || p.running > 0 {
		return nil
	}
	p.dropIdle(0)
	return p.close()
}

// dropIdle closes all but the latest keep of the idle instances.
func (p *Plugin) dropIdle(keep int) {
	for len(p.idle) > keep {
		p.idle[0].close()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}

// firstArgument returns a handler's one argument, or null for a handler that has none.
func firstArgument(list json.RawMessage) ([]byte, error) {
	args := [1]json.RawMessage{}
	if err := json.Unmarshal(list, &args); err != nil && len(list) > 0 {
		return nil, fmt.Errorf("the arguments of a handler: %w", err)
	}
	if args[0] == nil {
		return []byte("null"), nil
	}
	return args[0], nil
}

// outcome reads what invoke gave as a Lua handler's return value would be read.
func (p *Plugin) outcome(role abi.Role, result []byte, isError bool) (json.RawMessage, error) {
	switch {
	case isError && role == abi.RoleTool: // the tool's answer to the model, not a fault of the plugin
		return mustJSON(map[string]string{"error": errorText(result)}), nil
	case isError:
		return nil, errors.New(errorText(result))
	case len(result) == 0:
		return nil, nil
	}
	if err := checkJSON(p.file+": the result", result); err != nil {
		return nil, err
	}
	return result, nil
}

// errorText takes a JSON string, {"error": text}, {"text": text} or plain text: a guest that is
// failing should not fail again over the form of its message.
func errorText(result []byte) string {
	var text string
	var object struct{ Error, Text string }
	if json.Unmarshal(result, &text) != nil {
		_ = json.Unmarshal(result, &object)
		text = cmp.Or(object.Error, object.Text, strings.ToValidUTF8(string(result), "\ufffd"))
	}
	return cmp.Or(text, "the handler failed without a message")
}
