package filter

import "golang.org/x/sys/unix"

const architecture = unix.AUDIT_ARCH_AARCH64

// legacy is empty, since this architecture has only the "at" forms of calls.
func legacy(Options) code { return nil }
