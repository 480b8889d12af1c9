//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

func TestRunDeliversAllOutputAndTheExitCode(t *testing.T) {
	for script, want := range map[string]int{"cat; exit 3": 3, "cat; sleep 600 & exit 0": 0, "cat; kill -9 $$": 137} {
		var out bytes.Buffer
		input := strings.Repeat("0123456789", 50_000)
		cmd := exec.Command("sh", "-c", script)
		cmd.Stdin, cmd.Stdout = strings.NewReader(input), &out
		if code, err := Run(t.Context(), cmd); code != want || err != nil || out.String() != input {
			t.Errorf("%s: %d, %v, %d bytes", script, code, err, out.Len())
		}
	}
}

// Each fork holds the others' pipes until it becomes its program.
func TestProgramsStartedTogetherLeaveNothingRunning(t *testing.T) {
	var starting sync.WaitGroup
	for range 8 {
		starting.Go(func() {
			for range 50 {
				cmd := exec.Command("true")
				cmd.Stdout, cmd.Stderr = io.Discard, io.Discard
				g, err := Start(cmd)
				if err != nil {
					t.Error(err)
					return
				}
				<-g.Exited()
				if g.Running() {
					t.Error("the group of a program that started nothing outlived it")
					return
				}
			}
		})
	}
	starting.Wait()
}

type panicking struct{}

func (panicking) Write([]byte) (int, error) { panic("no") }

func TestAWriterThatPanicsStopsNothing(t *testing.T) {
	cmd := exec.Command("sh", "-c", "cat; exit 3")
	cmd.Stdin, cmd.Stdout = strings.NewReader(strings.Repeat("x", 500_000)), panicking{}
	if code, err := Run(t.Context(), cmd); code != 3 || err != nil {
		t.Error(code, err)
	}
}

func TestCancellingKillsEvenWhatIgnoresTheRequest(t *testing.T) {
	cancelAndAwait(t, exec.Command("sh", "-c", `trap "" TERM; sleep 600 & echo >&3; sleep 600`))
}

func TestCancellingReachesAGroupThatTheProgramMade(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	cancelAndAwait(t, exec.Command("bash", "-c", `set -m; sleep 600 & echo >&3; wait`))
}

// cancelAndAwait cancels cmd once it has written to descriptor 3.
func cancelAndAwait(t *testing.T, cmd *exec.Cmd) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = r.Read(make([]byte, 1)); cancel() }()
	cmd.ExtraFiles = []*os.File{w}
	if _, err := Run(ctx, cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	w.Close()
	if _, err := io.ReadAll(r); err != nil { // returns only once no process holds the pipe
		t.Error(err)
	}
}

func TestAFloodingDescendantDoesNotHoldTheExitBack(t *testing.T) {
	cmd := exec.Command("sh", "-c", "yes & exit 4")
	cmd.Stdout = io.Discard
	g, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	if g.ExitCode() != 4 || !g.Running() {
		t.Error("want exit code 4, with the group still running")
	}
	g.Stop()
	if g.Running() {
		t.Error("still running")
	}
}

func TestAMissingProgramIsAnError(t *testing.T) {
	if _, err := Run(t.Context(), exec.Command("/no/such/program")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestAGroupEndsWithAProcessThatIsKilled(t *testing.T) {
	if os.Getenv("PROC_TEST_VICTIM") != "" {
		cmd := exec.Command("sh", "-c", `trap "" TERM; sleep 600 & echo >&3; wait`)
		cmd.ExtraFiles = []*os.File{os.Stdout}
		g, err := Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		os.Stdout.WriteString("\n")
		<-g.Done()
		return
	}
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), "PROC_TEST_VICTIM=1")
	out, err := victim.StdoutPipe()
	if err := errors.Join(err, victim.Start()); err != nil {
		t.Fatal(err)
	}
	_, err = io.ReadFull(out, make([]byte, 2))
	if err := errors.Join(err, victim.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(out); err != nil { // returns only once no process holds the pipe
		t.Error(err)
	}
	_ = victim.Wait() // it was killed
}
