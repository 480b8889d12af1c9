package engine

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/assemblyscript"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"kcode.invalid/kcode.git/core/plugin/abi"
)

// The modules that toolchains' own libraries import from.
const (
	wasiModule = wasi_snapshot_preview1.ModuleName
	envModule  = "env" // AssemblyScript's
)

// link instantiates the host modules that module imports from, and reports whether one of them is a
// toolchain's, whose functions need [instance.systemConfig].
func link(ctx context.Context, host abi.API, r wazero.Runtime, module wazero.CompiledModule) (system bool, err error) {
	wanted := map[string][]string{}
	for _, f := range module.ImportedFunctions() {
		from, name, _ := f.Import()
		wanted[from] = append(wanted[from], name)
	}
	if wanted[kcodeModule] != nil {
		err = linkKcode(ctx, host, r, wanted[kcodeModule])
	}
	if wanted[wasiModule] != nil && err == nil {
		_, err = wasi_snapshot_preview1.Instantiate(ctx, r)
	}
	if wanted[envModule] != nil && err == nil {
		env := r.NewHostModuleBuilder(envModule)
		assemblyscript.NewFunctionExporter().WithTraceToStdout().ExportFunctions(env)
		env.NewFunctionBuilder().WithFunc(func() float64 { return float64(time.Now().UnixMilli()) }).Export("Date.now")
		env.NewFunctionBuilder().WithFunc(consoleLog).Export("console.log")
		_, err = env.Instantiate(ctx)
	}
	return wanted[wasiModule] != nil || wanted[envModule] != nil, err
}

// consoleLog logs an AssemblyScript string: UTF-16, with its size in the four bytes before it.
func consoleLog(ctx context.Context, m api.Module, pointer uint32) {
	in := instanceOf(ctx)
	in.module = m
	size, err := in.view("console.log was given", uint64(pointer-4), 4)
	in.abortOn(err)
	text, err := in.view("console.log was given", uint64(pointer), uint64(binary.LittleEndian.Uint32(size)))
	in.abortOn(err)
	units := make([]uint16, len(text)/2)
	_, _ = binary.Decode(text, binary.LittleEndian, units) // text is long enough
	in.log(string(utf16.Decode(units)))
}

// baseConfig gives a guest nothing, and lets any number of its instances exist at once.
func baseConfig() wazero.ModuleConfig {
	// Without a source of randomness, wazero would seed one of its own for each instance.
	return wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(rand.Reader)
}

// systemConfig adds clocks and output. There are still no files, variables or sockets.
func (in *instance) systemConfig() wazero.ModuleConfig {
	in.stdout.in, in.stderr.in = in, in
	return in.plugin.config.WithArgs(in.plugin.name).WithStdout(&in.stdout).WithStderr(&in.stderr).
		WithSysWalltime().WithSysNanotime().WithNanosleep(in.sleep)
}

func (in *instance) sleep(nanoseconds int64) {
	select {
	case <-time.After(time.Duration(nanoseconds)):
	case <-in.ctx.Done():
		in.abortOn(context.Cause(in.ctx))
	}
}

// log raises a line in the plugin's log. It is no effect of the call: it does not forbid another try.
func (in *instance) log(line string) {
	_, _ = in.host(in.ctx, "log", mustJSON([]string{line}))
}

const (
	// maxLine is the length at which output without a line end is logged anyway.
	maxLine = 16 << 10
	// maxLastWords is how much of a stream an error quotes.
	maxLastWords = 400
)

// output turns a guest's standard output or error into lines of the plugin's log.
type output struct {
	in      *instance
	pending []byte
	// head is the start of what this call wrote, where a runtime that crashes says why.
	head []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.head = append(o.head, p[:min(len(p), maxLastWords-len(o.head))]...)
	for line := range bytes.Lines(p) {
		o.pending = append(o.pending, line...)
		if line[len(line)-1] == '\n' || len(o.pending) >= maxLine {
			o.in.abortOn(context.Cause(o.in.ctx))
			o.flush()
		}
	}
	return len(p), nil
}

func (o *output) flush() {
	if line := strings.TrimRight(string(o.pending), "\r\n"); line != "" {
		o.in.log(line)
	}
	o.pending = nil
}

// lastWords returns the first paragraph of what this call wrote, on one line.
func (o *output) lastWords() string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(string(o.head)), "\n\n")
	return strings.ToValidUTF8(strings.Join(strings.Fields(paragraph), " "), "\ufffd")
}
