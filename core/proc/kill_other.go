//go:build !linux

package proc

import "os"

// killWithChildren cannot tell the children here.
func killWithChildren(process *os.Process) { _ = process.Kill() }
