package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/tetratelabs/wazero"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/runtime-wasm/internal/cache"
	"kcode.invalid/kcode.git/runtime-wasm/internal/wat"
)

// cacheFrom is the size below which compiling a module costs less than keeping its code on disk.
const cacheFrom = 4 << 10

// Module is a plugin's machine code, and the engine that owns it.
type Module struct {
	runtime wazero.Runtime
	module  wazero.CompiledModule
	cache   wazero.CompilationCache // nil without a folder
	// exposed is what [exposeState] reported.
	exposed bool
}

// Compile assembles a plugin's entry if it is text, and compiles it. None of the plugin's code runs.
func Compile(ctx context.Context, code *abi.Code) (m *Module, err error) {
	module := code.Files[code.Entry]
	if !bytes.HasPrefix(module, []byte(wat.Header[:1])) {
		if module, err = wat.Assemble(code.Entry, module); err != nil {
			return nil, err
		}
	}
	sections, err := readSections(module)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", code.Entry, err)
	}
	module, exposed := exposeState(module, sections)
	if m, err = compile(ctx, module, code); err != nil {
		return nil, fmt.Errorf("%s: %w", code.Entry, err)
	}
	m.exposed = exposed
	return m, nil
}

func (m *Module) close() error {
	err := m.runtime.Close(context.Background())
	if m.cache != nil {
		err = errors.Join(err, m.cache.Close(context.Background()))
	}
	return err
}

// compile uses the cache if it can. No fault of the cache's fails it.
func compile(ctx context.Context, module []byte, code *abi.Code) (*Module, error) {
	// Checking the context slows a guest severalfold, and a worker is killed instead.
	config := wazero.NewRuntimeConfig().WithCloseOnContextDone(!code.Confined).WithDebugInfoEnabled(false)
	if code.CacheDir != "" && len(module) >= cacheFrom {
		if entry, err := cache.Open(code.CacheDir); err == nil {
			if m, err := compileWith(ctx, module, config, entry.Dir); err == nil {
				entry.Seal()
				return m, nil
			}
			entry.Remove()
		}
	}
	return compileWith(ctx, module, config, "")
}

func compileWith(ctx context.Context, module []byte, config wazero.RuntimeConfig, cacheDir string) (_ *Module, err error) {
	m := &Module{}
	if cacheDir != "" {
		if m.cache, err = wazero.NewCompilationCacheWithDir(cacheDir); err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(m.cache)
	}
	m.runtime = wazero.NewRuntimeWithConfig(ctx, config)
	defer func() {
		if r := recover(); r != nil { // wazero's decoder and compiler panic on some malformed modules
			err = fmt.Errorf("%v", r)
		}
		if err != nil {
			_ = m.close()
			err = fmt.Errorf("the module is not valid: %w", err)
		}
	}()
	m.module, err = m.runtime.CompileModule(ctx, module)
	return m, err
}
