package files

import (
	"testing"

	"kcode.invalid/kcode.git/core/internal/builtin/builtintest"
	"kcode.invalid/kcode.git/core/tool"
)

type args = builtintest.Args

type bench = builtintest.Bench

func newBench(t testing.TB) *bench {
	return builtintest.New(t, func(dir string) []tool.Tool { return New(Options{UserHome: dir}).Tools() })
}
