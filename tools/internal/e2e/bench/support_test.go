//go:build linux

// Package bench_test measures the built program from outside, against a scripted model and an MCP server of its own.
package bench_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "upstream" {
		os.Exit(m.Run())
	}
	echo := tool.Tool{Name: "echo", Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		return tool.Result{Structured: call.Args}, nil
	}}
	if mcp.ServeStdio(context.Background(), []tool.Tool{echo}, nil) != nil {
		os.Exit(1)
	}
}

// program is a built kcode with a home and a project of its own.
type program struct {
	binary, project string
	env             []string
}

func build(b *testing.B, modelURL string) program {
	home := b.TempDir()
	p := program{binary: filepath.Join(home, "kcode"), project: b.TempDir(), env: []string{
		"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TERM=xterm-256color", "KCODE_PERMISSIONS__MODE=bypass",
		"KCODE_DEFAULT_MODEL=test/m1", "KCODE_PROVIDERS__TEST__API=anthropic", "KCODE_PROVIDERS__TEST__BASE_URL=" + modelURL,
	}}
	if out, err := exec.Command("go", "build", "-o", p.binary, "../../../cmd/kcode").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return p
}

func (p program) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = p.project, p.env
	return cmd
}

// residentMB sums the resident memory of a process and its descendants, but for the upstream server.
func residentMB(pid string) (sum float64) {
	argv, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	statm, _ := os.ReadFile("/proc/" + pid + "/statm")
	var size, pages int
	if _, err := fmt.Sscan(string(statm), &size, &pages); err != nil || strings.HasSuffix(string(argv), "upstream\x00") {
		return 0
	}
	lists, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range lists {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), "\nPPid:\t"+pid+"\n") {
			sum += residentMB(filepath.Base(filepath.Dir(path)))
		}
	}
	return sum + float64(pages*os.Getpagesize())/(1<<20)
}
