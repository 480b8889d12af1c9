package gate

import "golang.org/x/sys/unix"

// This architecture has only the "at" forms of calls.

func modernize(number int32, a [6]uint64) (int32, [6]uint64) { return number, a }

func (c *call) legacyChange(int32, [6]uint64) error { return unix.ENOSYS }
