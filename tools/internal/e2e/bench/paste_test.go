//go:build linux

package bench_test

import (
	"bytes"
	"io"
	"net/http/httptest"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// BenchmarkLargePrompt shows the memory that a prompt of 10 MB takes, until its reply has come.
func BenchmarkLargePrompt(b *testing.B) {
	model := &quickModel{}
	server := httptest.NewServer(model)
	defer server.Close()
	p := build(b, server.URL)
	const line = "12:00:01 INFO \"GET /index.html\" took 12 ms\n"
	text := strings.Repeat(line, 10<<20/len(line))
	for name, send := range map[string]func(*testing.B, program, string) *exec.Cmd{"piped": pipe, "pasted": paste} {
		b.Run(name, func(b *testing.B) {
			var peak int64
			for b.Loop() {
				cmd := send(b, p, text)
				if model.body.Len() < len(text) {
					b.Fatalf("the model got only %d bytes", model.body.Len())
				}
				peak = max(peak, peakKB(cmd.ProcessState.SysUsage().(*syscall.Rusage)))
			}
			b.ReportMetric(float64(peak)/1024, "peak-MB")
		})
	}
}

func pipe(b *testing.B, p program, text string) *exec.Cmd {
	cmd := p.command(p.binary, "-p", "What is in this log?")
	cmd.Stdin = strings.NewReader(text)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return cmd
}

func paste(b *testing.B, p program, text string) *exec.Cmd {
	cmd := p.command(p.binary)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 110, Rows: 40})
	if err != nil {
		b.Fatal(err)
	}
	defer terminal.Close()
	readUntil(b, terminal, "m1")
	text = strings.ReplaceAll(text, "\n", "\r") // as terminals send it
	go func() { _, _ = io.WriteString(terminal, "\x1b[200~"+text+"\x1b[201~\r") }()
	readUntil(b, terminal, "done.")
	go func() { _, _ = io.Copy(io.Discard, terminal) }()
	_ = cmd.Process.Signal(syscall.SIGTERM)
	_ = cmd.Wait() // it reports the signal
	return cmd
}

func readUntil(b *testing.B, terminal io.Reader, want string) {
	var screen []byte
	chunk := make([]byte, 1<<16)
	for !bytes.Contains(screen, []byte(want)) {
		n, err := terminal.Read(chunk)
		screen = append(screen, chunk[:n]...)
		if err != nil {
			b.Fatalf("%v after %q", err, screen)
		}
	}
}
