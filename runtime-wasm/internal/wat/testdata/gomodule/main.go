// Command gomodule is real compiler output for the assembler to reproduce: Go's runtime and a little more.
package main

import "math"

//go:wasmexport wave
func wave(x float64) float32 { return float32(math.Sin(x)) }

func main() {}
