package shell

import (
	"os"
	"testing"

	"kcode.invalid/kcode.git/core/internal/builtin/builtintest"
	"kcode.invalid/kcode.git/core/tool"
)

type args = builtintest.Args

type bench struct {
	*builtintest.Bench
	*Set
}

func newBench(t testing.TB) *bench {
	b := &bench{}
	b.Bench = builtintest.New(t, func(dir string) []tool.Tool {
		environ := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "EDITOR=vi", "GIT_EDITOR=vi"}
		b.Set = New(Options{Environ: func() []string { return environ }, OutputDir: t.TempDir()})
		return b.Tools()
	})
	t.Cleanup(b.Close)
	return b
}
