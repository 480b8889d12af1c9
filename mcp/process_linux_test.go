package mcp_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/mcp"
)

// started waits until a stubborn server ignores signals, and returns a test for its end.
func started(t *testing.T, s mcp.Server) (gone func() bool) {
	eventually(t, "the server runs", func() bool { return strings.Contains(journalOf(s), "stubborn") })
	var pid int
	_, err := fmt.Sscanf(journalOf(s), "pid %d", &pid)
	check(t, err)
	gone = func() bool {
		_, err := os.Stat(fmt.Sprintf("/proc/%d/fd/1", pid)) // A zombie has no files.
		return err != nil
	}
	equal(t, gone(), false)
	return gone
}

func TestCloseEndsAWrappedStubbornServer(t *testing.T) {
	t.Parallel()
	server := wrapped(t.TempDir() + "/journal")
	pool := mcp.Connect([]mcp.Server{server}, nil)
	gone := started(t, server)
	check(t, pool.Close())
	eventually(t, "it is gone", gone)
}

func TestServerEndsWhenItsOwnerIsKilled(t *testing.T) {
	t.Parallel()
	server := faked(t, "", "owner")
	owner := exec.Command(server.Command)
	owner.Env = []string{"PATH=" + os.Getenv("PATH"), "FAKE_MCP=owner", "JOURNAL=" + server.Env["JOURNAL"]}
	check(t, owner.Start())
	defer func() { _ = owner.Process.Kill() }()
	gone := started(t, server)
	check(t, owner.Process.Kill())
	_ = owner.Wait()
	eventually(t, "it is gone", gone)
}

func TestMuteServerTimesOut(t *testing.T) {
	t.Parallel()
	opts := &mcp.Options{}
	opts.Settings.ConnectTimeout = 100 * time.Millisecond
	pool := connect(t, opts, wrapped(t.TempDir()+"/journal"))
	contains(t, pool.Catalog().Sources[0].Err, `"stuck"`, "did not answer within 100ms")
}
