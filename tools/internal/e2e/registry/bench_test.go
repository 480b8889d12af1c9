package registry_test

import (
	"encoding/hex"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkInstall runs a cold `kcode plugins install` and `oras pull` of one bundle by turns. oras
// only saves the layer, so the second ratio also counts the `tar` that unpacks it.
func BenchmarkInstall(b *testing.B) {
	need(b, "oras", "tar")
	ref := serve(b, false) + "/team/big"
	run := func(home, program string, args ...string) time.Duration {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
		start := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return time.Since(start)
	}
	noise := make([]byte, 10<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for kind, data := range map[string][]byte{"incompressible": noise, "text": hex.AppendEncode(nil, noise[:5<<20])} {
		dir := b.TempDir()
		write(b, dir, "plugin.toml", []byte("name = 'big'\nversion = '1.0.0'\nkind = 'Content'"))
		write(b, dir, "data", data)
		run(b.TempDir(), "kcode", "plugins", "publish", dir, ref+":"+kind)
		b.Run(kind, func(b *testing.B) {
			var ours, theirs, unpacking time.Duration
			for home := filepath.Join(b.TempDir(), "home"); b.Loop(); _ = os.RemoveAll(home) {
				_ = os.Mkdir(home, 0o700) // the programs fail without it
				ours += run(home, "kcode", "plugins", "install", ref+":"+kind, "--yes")
				theirs += run(home, "oras", "pull", "--plain-http", ref+":"+kind)
				unpacking += run(home, "tar", "-xzf", "big.tar.gz")
			}
			b.ReportMetric(ours.Seconds()*1000/float64(b.N), "kcode-ms")
			b.ReportMetric(theirs.Seconds()*1000/float64(b.N), "oras-ms")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "ratio")
			b.ReportMetric(ours.Seconds()/(theirs+unpacking).Seconds(), "ratio-with-tar")
		})
	}
}
