package keeper

import "runtime"

// These are Linux's numbers that package syscall lacks.
const (
	setChildSubreaper = 36
	setNoNewPrivs     = 38

	closeRangeCloexec = 1 << 2

	seccompSetModeFilter    = 1
	seccompSpecAllow        = 1 << 2
	seccompNewListener      = 1 << 3
	seccompWaitKillableRecv = 1 << 5

	capabilityVersion3 = 0x20080522
	capChown           = 0
	capDACOverride     = 1
	capFowner          = 3
	capFsetid          = 4
	capNetBindService  = 10

	// MIPS has other numbers for these, and takes them for no call. It has no sandbox either.
	sysCloseRange           = 436
	sysLandlockRestrictSelf = 446
)

// sysSeccomp returns the number of seccomp(2) where there is a sandbox, and elsewhere that of no call.
func sysSeccomp() uintptr {
	switch runtime.GOARCH {
	case "amd64":
		return 317
	case "arm64":
		return 277
	}
	return ^uintptr(0)
}
