//go:build unix && !linux

package proc

import "os/exec"

// Main does nothing on this system, which has no keepers.
func Main(Successor) {}

func startTree(cmd *exec.Cmd) (tree, error) { return startSession(cmd) }
