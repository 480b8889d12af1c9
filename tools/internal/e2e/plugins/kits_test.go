package plugins_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// Each kit's starter is built with the command that scaffold prints, tested, published, installed and called.
func TestAPluginInEachLanguageGoesAllTheWay(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, wazero takes half a minute to compile a guest")
	}
	if runtime.GOOS == "windows" {
		t.Skip("the build commands are for sh")
	}
	for language, needs := range map[string]string{
		"go":             "go version",
		"rust":           `test -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" && cargo fetch`,
		"assemblyscript": "command -v asc",
	} {
		t.Run(language, func(t *testing.T) {
			work := t.TempDir()
			kcode := func(args ...string) string {
				t.Helper()
				cmd := exec.Command("kcode", args...)
				cmd.Dir, cmd.Env = work, []string{"HOME=" + filepath.Join(work, "home"), "PATH=" + os.Getenv("PATH")}
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("kcode %s: %v\n%s", args, err, out)
				}
				return string(out)
			}
			offline := func(line string) ([]byte, error) {
				cmd := exec.Command("sh", "-c", line)
				cmd.Dir = filepath.Join(work, "src", "my-greeter")
				cmd.Env = append(os.Environ(), "GOWORK=off", "GOPROXY=off", "CARGO_NET_OFFLINE=true", "npm_config_offline=true")
				return cmd.CombinedOutput()
			}
			said := kcode("plugins", "scaffold", "my-greeter", "--kind", "wasm", "--lang", language, "--dir", "src")
			if _, err := offline(needs); err != nil && os.Getenv("CI") != "true" {
				t.Skipf("%s: %v", needs, err)
			}
			build := regexp.MustCompile(`Build it, in that folder: (.*)`).FindStringSubmatch(said)[1]
			if out, err := offline(strings.TrimPrefix(build, "npm install && ")); err != nil { // the compiler is on PATH
				t.Fatalf("%s: %v\n%s", build, err, out)
			}
			if got := kcode("plugins", "test", "src/my-greeter"); !strings.Contains(got, "3 passed, 0 failed") {
				t.Errorf("its tests gave:\n%s", got)
			}
			kcode("plugins", "publish", "src/my-greeter", "oci-layout:out")
			kcode("plugins", "install", "oci-layout:out", "--yes")
			if got := kcode("tools", "call", "my-greeter_greet", `{"name": "Ada"}`); !strings.Contains(got, "Hello, Ada!") {
				t.Errorf("its tool gave:\n%s", got)
			}
		})
	}
}
