package registry

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkInstallMemory shows that the bytes allocated do not grow with the bundle.
func BenchmarkInstallMemory(b *testing.B) {
	for _, megabytes := range []int{1, 10, 60} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			w, data := newFixture(b), make([]byte, megabytes<<20)
			must(rand.NewChaCha8([32]byte{}).Read(data))
			dir := w.source("notes", "1.0.0", "")
			ok(os.WriteFile(filepath.Join(dir, "data"), data, 0o600))
			ref := must(w.Publish(w.ctx, dir, "", nil)).Source
			b.ReportAllocs()
			for b.Loop() {
				must(w.as(w.project.Root).Install(w.ctx, ref, User))
			}
		})
	}
}
