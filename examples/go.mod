module kcode.invalid/kcode.git/examples

go 1.26.0

require (
	kcode.invalid/kcode.git/core v0.0.0
	kcode.invalid/kcode.git/runtime-lua v0.0.0
	kcode.invalid/kcode.git/runtime-wasm v0.0.0
)

replace kcode.invalid/kcode.git/core => ../core

replace kcode.invalid/kcode.git/runtime-lua => ../runtime-lua

replace kcode.invalid/kcode.git/runtime-wasm => ../runtime-wasm
