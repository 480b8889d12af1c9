module kcode.invalid/kcode.git/runtime-wasm

go 1.26.0

require (
	github.com/tetratelabs/wazero v1.12.0
	pgregory.net/rapid v1.3.0
)

require (
	golang.org/x/sys v0.51.0 // indirect
	kcode.invalid/kcode.git/core v0.0.0
)

replace kcode.invalid/kcode.git/core => ../core
