module kcode.invalid/kcode.git/runtime-lua

go 1.26.0

require (
	github.com/yuin/gopher-lua v1.1.2
	kcode.invalid/kcode.git/core v0.0.0
	pgregory.net/rapid v1.3.0
)

replace kcode.invalid/kcode.git/core => ../core
