package filestate

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestAnIndexIsComparedByWhatItStages(t *testing.T) {
	for _, format := range []struct{ hash, version string }{{"sha1", "2"}, {"sha1", "4"}, {"sha256", "2"}} {
		dir := t.TempDir()
		git := func(args ...string) State {
			cmd := exec.Command("git", append([]string{"-c", "index.version=" + format.version}, args...)...)
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v\n%s", args, err, out)
			}
			f, _, _ := Inspect(filepath.Join(dir, ".git", "index"))
			return f.State
		}
		write := func(name, content string, age time.Duration) {
			path := filepath.Join(dir, name)
			if os.WriteFile(path, []byte(content), 0o644) != nil || os.Chtimes(path, time.Time{}, time.Now().Add(-age)) != nil {
				t.Fatal("cannot write", name)
			}
		}
		git("init", "--object-format="+format.hash)
		write("a", "one", time.Hour)
		write("a longer name", "one", time.Hour)
		write("intended", "", time.Hour)
		git("add", "-N", "intended")
		first := git("add", "a", "a longer name")
		write("a longer name", "one", time.Minute)
		if refreshed := git("add", "a longer name"); refreshed.Content == first.Content || !refreshed.Equal(first) {
			t.Errorf("%v: a refresh changed %+v to %+v", format, first, refreshed)
		}
		write("a longer name", "two", time.Second)
		if git("add", "a longer name").Equal(first) {
			t.Errorf("%v: staging changed nothing", format)
		}
	}
}

func FuzzDigestEntries(f *testing.F) {
	f.Add(append([]byte("\x00\x00\x00\x04\x00\x00\x00\x02"), make([]byte, 140)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		index := append([]byte("DIRC"), data...)
		if !isGitIndex(".git/index", index) {
			return
		}
		if digest, ok := digestEntries(index, 20); ok == (digest == "") {
			t.Errorf("got %q, %v", digest, ok)
		}
	})
}
