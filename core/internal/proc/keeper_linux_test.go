package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func needSetsid(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
}

const daemon = `(setsid sh -c 'trap "" TERM; echo >&3; sleep 600' >/dev/null 2>&1 &)`

func TestADaemonEndsWithAProcessThatIsKilled(t *testing.T) {
	t.Parallel()
	needSetsid(t)
	cmd, out := owner(t, daemon)
	killAndRead(t, cmd, out)
}

func TestCancellingReachesADaemon(t *testing.T) {
	t.Parallel()
	needSetsid(t)
	cancelAndAwait(t, exec.Command("sh", "-c", daemon+"; sleep 600"))
}

func TestStoppingOneGroupLeavesAnother(t *testing.T) {
	needSetsid(t)
	var groups [2]*Group
	for i := range groups {
		g, err := Start(exec.Command("sh", "-c", "(setsid sleep 600 &)"))
		if err != nil {
			t.Fatal(err)
		}
		defer g.Stop()
		<-g.Exited()
		groups[i] = g
	}
	groups[0].Stop()
	if groups[0].Running() || !groups[1].Running() || len(groups[1].Processes()) == 0 {
		t.Error("want the first group ended, and the second running")
	}
}

func TestKeepersAreUsedAgainAndReplacedWhenKilled(t *testing.T) {
	keeperOf := func() string {
		var out bytes.Buffer
		cmd := exec.Command("sh", "-c", "echo $PPID")
		cmd.Stdout = &out
		if _, err := Run(t.Context(), cmd); err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(out.String())
	}
	seen := map[string]bool{}
	for range 10 {
		seen[keeperOf()] = true
	}
	if len(seen) > maxIdle {
		t.Errorf("10 programs in a row took %d keepers", len(seen))
	}
	g, err := Start(exec.Command("sleep", "600"))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(g.Keeper(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	<-g.Done()
	if g.Status().Code != -1 || keeperOf() == "" {
		t.Errorf("got %v", g.Status())
	}
}

func TestAProgramAtTheTerminalIsKilledWithItsChildren(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = r.Read(make([]byte, 1))
		cancel()
	}()
	cmd := exec.Command("sh", "-c", "sleep 600 & echo; wait")
	cmd.Stdout = w
	if err := RunAtTerminal(ctx, cmd); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	w.Close()
	if _, err := io.ReadAll(r); err != nil { // returns only once no process holds the pipe
		t.Error(err)
	}
}
