//go:build unix

package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

func TestRunDeliversAllOutputAndTheExitCode(t *testing.T) {
	for script, want := range map[string]int{"cat; exit 3": 3, "cat; sleep 600 & exit 0": 0, "cat; kill -9 $$": -1} {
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
	if g.Status().Code != 4 || !g.Running() {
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

// owner starts a copy of this test that runs script as a group, with its own output as descriptor 3.
// It returns once the script has written a line there, and the copy has done what PROC_TEST_THEN says.
func owner(t *testing.T, script string, env ...string) (*exec.Cmd, io.Reader) {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(append(os.Environ(), "PROC_TEST_SCRIPT="+script), env...)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	t.Cleanup(func() { r.Close() })
	cmd.Stdout = w
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(r, make([]byte, 2)); err != nil {
		t.Fatal(err)
	}
	return cmd, r
}

func TestMain(m *testing.M) {
	if os.Getenv("PROC_TEST_NO_KEEPER") == "" {
		Main(nil)
	}
	script := os.Getenv("PROC_TEST_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), fmt.Sprint("OWNER=", os.Getpid()))
	cmd.Stdout, cmd.ExtraFiles = io.Discard, []*os.File{os.Stdout}
	g, err := Start(cmd)
	if err == nil && os.Getenv("PROC_TEST_THEN") == "release" {
		err = g.Release()
	}
	if err != nil {
		panic(err)
	}
	if os.Getenv("PROC_TEST_THEN") == "wait" {
		<-g.Exited()
	}
	os.Stdout.WriteString("\n")
	<-g.Done()
}

// killAndRead returns only once no process holds the owner's output.
func killAndRead(t *testing.T, cmd *exec.Cmd, out io.Reader) string {
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait() // it was killed
	rest, err := io.ReadAll(out)
	if err != nil {
		t.Error(err)
	}
	return string(rest)
}

func withAndWithoutKeeper(t *testing.T, test func(t *testing.T, env string)) {
	for name, env := range map[string]string{"keeper": "PROC_TEST_NO_KEEPER=", "session": "PROC_TEST_NO_KEEPER=1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, env)
		})
	}
}

func TestAGroupEndsWithAProcessThatIsKilled(t *testing.T) {
	t.Parallel()
	withAndWithoutKeeper(t, func(t *testing.T, env string) {
		cmd, out := owner(t, `trap "" TERM; sleep 600 & echo >&3; wait`, env)
		killAndRead(t, cmd, out)
	})
}

func TestAProcessGroupThatIsLeftBehindEndsToo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("bash"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	withAndWithoutKeeper(t, func(t *testing.T, env string) {
		cmd, out := owner(t, `bash -c 'set -m; sleep 600 >/dev/null & echo >&3'`, env, "PROC_TEST_THEN=wait")
		killAndRead(t, cmd, out)
	})
}

func TestAReleasedGroupOutlivesItsOwnerAndCanStillPrint(t *testing.T) {
	t.Parallel()
	withAndWithoutKeeper(t, func(t *testing.T, env string) {
		script := `echo >&3; while kill -0 $OWNER 2>/dev/null; do sleep 0.05; done; head -c 70000 /dev/zero && echo alive >&3`
		cmd, out := owner(t, script, env, "PROC_TEST_THEN=release")
		if rest := killAndRead(t, cmd, out); rest != "alive\n" {
			t.Errorf("got %q", rest)
		}
	})
}

func TestArgumentsNeedNotBeText(t *testing.T) {
	var out bytes.Buffer
	cmd := exec.Command("sh", "-c", `printf %s "$0" "$V" "$(pwd -P)"`, "\xff")
	cmd.Env, cmd.Dir, cmd.Stdout = []string{"V=first", "V=\xfe"}, "/", &out
	if _, err := Run(t.Context(), cmd); err != nil || out.String() != "\xff\xfe/" {
		t.Errorf("got %q, %v", out.String(), err)
	}
}
