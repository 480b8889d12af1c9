module kcode.invalid/kcode.git/tools

go 1.26.0

require kcode.invalid/kcode.git/codemode v0.0.0

require kcode.invalid/kcode.git/core v0.0.0

require kcode.invalid/kcode.git/mcp v0.0.0

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/rogpeppe/go-internal v1.16.0 // indirect
	github.com/spf13/cobra v1.10.2 // indirect
	github.com/spf13/pflag v1.0.9 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
)

replace kcode.invalid/kcode.git/codemode => ../codemode

replace kcode.invalid/kcode.git/core => ../core

replace kcode.invalid/kcode.git/mcp => ../mcp

require kcode.invalid/kcode.git/registry v0.0.0

replace kcode.invalid/kcode.git/registry => ../registry

require kcode.invalid/kcode.git/tui v0.0.0

replace kcode.invalid/kcode.git/tui => ../tui

require kcode.invalid/kcode.git/runtime-lua v0.0.0

replace kcode.invalid/kcode.git/runtime-lua => ../runtime-lua

require kcode.invalid/kcode.git/runtime-wasm v0.0.0

replace kcode.invalid/kcode.git/runtime-wasm => ../runtime-wasm
