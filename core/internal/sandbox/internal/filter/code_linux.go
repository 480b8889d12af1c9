//go:build amd64 || arm64

package filter

import (
	"slices"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// code is a piece of a filter. The body of each condition must end in a verdict, so that the code after
// the condition still finds the value that was tested.
type code = []bpf.Instruction

// Offsets in struct seccomp_data.
const numberOffset, architectureOffset, argumentsOffset = 0, 4, 16

func load(offset uint32) code { return code{bpf.LoadAbsolute{Off: offset, Size: 4}} }

// argument loads the low half of an argument. For each one that is tested, the kernel ignores the high
// half or finds none of the tested bits there.
func argument(i int) code { return load(argumentsOffset + 8*uint32(i)) }

func allow() code  { return code{bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}} }
func notify() code { return code{bpf.RetConstant{Val: unix.SECCOMP_RET_USER_NOTIF}} }

func fail(errno unix.Errno) code {
	return code{bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}}
}

func condition(test bpf.JumpTest, value uint32, parts []code) code {
	body := slices.Concat(parts...)
	return append(code{bpf.JumpIf{Cond: test, Val: value, SkipFalse: distance(len(body))}}, body...)
}

func when(value uint32, body ...code) code   { return condition(bpf.JumpEqual, value, body) }
func unless(value uint32, body ...code) code { return condition(bpf.JumpNotEqual, value, body) }
func above(value uint32, body ...code) code  { return condition(bpf.JumpGreaterThan, value, body) }
func whenSet(bits uint32, body ...code) code { return condition(bpf.JumpBitsSet, bits, body) }

func whenAny(values []uint32, body ...code) (c code) {
	last := len(values) - 1
	for i, value := range values[:last] {
		c = append(c, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: distance(last - i)})
	}
	return append(c, when(values[last], body...)...)
}

func distance(n int) uint8 {
	if n > 255 {
		panic("a jump in the filter is too long")
	}
	return uint8(n)
}
