//go:build !linux

package proc

import "os"

// killWithChildren cannot tell the children here.
func killWithChildren(process *os.Process) { _ = process.Kill() }

// Processes returns those of the group where the system can tell, which this one cannot.
func (*Group) Processes() []int { return nil }
