package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/mcp"
)

// scenarioContext is what the suite tells the client of a scenario.
type scenarioContext struct {
	ID     string `json:"client_id"`
	Secret string `json:"client_secret"`
	// ToolCalls, if there are any, are the calls to make.
	ToolCalls []scenarioCall
}

type scenarioCall struct {
	Name      string
	Arguments json.RawMessage
}

// conformanceClient is the program that the suite drives. It does what a user would: connect, call
// every tool, and log in when told to, giving up after three logins.
func conformanceClient(url string) int {
	var given scenarioContext
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
	server := mcp.Server{Name: "suite", URL: url, OAuth: mcp.OAuth{
		ClientID: given.ID, ClientSecret: given.Secret, ClientMetadataURL: "https://conformance-test.local/client-metadata.json",
	}}
	tokens, _ := os.MkdirTemp("", "tokens")
	defer os.RemoveAll(tokens)
	opts := &mcp.Options{TokenDir: tokens, Ask: takeDefaults}
	err := useTools(server, opts, given.ToolCalls)
	for logins := 0; logins < 3 && errors.Is(err, mcp.ErrLogin); logins++ {
		if err = mcp.Login(context.Background(), server, browse, opts); err == nil {
			err = useTools(server, opts, given.ToolCalls)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func useTools(server mcp.Server, opts *mcp.Options, calls []scenarioCall) error {
	pool := mcp.Connect([]mcp.Server{server}, opts)
	defer pool.Close()
	_ = pool.Wait(context.Background())
	source := pool.Catalog().Sources[0]
	if calls == nil {
		for _, t := range source.Tools {
			calls = append(calls, scenarioCall{strings.TrimPrefix(t.Name, "suite."), json.RawMessage(`{"a":2,"b":3}`)})
		}
	}
	for _, call := range calls {
		t, err := find(pool, "suite."+call.Name)
		if err == nil {
			_, err = run(context.Background(), t, string(call.Arguments))
		}
		if err != nil {
			return err
		}
	}
	return source.Err
}

// suite returns the command line of the conformance suite, which needs Node 22.
func suite(t *testing.T) []string {
	script := program(t, "conformance")
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if node := filepath.Join(dir, "node"); exec.Command(node, "-e", "process.exit(fs.globSync ? 0 : 1)").Run() == nil {
			return []string{node, script}
		}
	}
	missing(t, "Node 22")
	return nil
}

func TestConformance(t *testing.T) {
	command := suite(t)
	conformance := func(args ...string) string {
		cmd := exec.Command(command[0], slices.Concat(command[1:], args)...)
		cmd.Dir = t.TempDir()
		self, _ := os.Executable()
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "CLIENT=" + self, "BROWSER=no-browser-in-tests", "NO_COLOR=1", "GORACE=atexit_sleep_ms=0"}
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	// docs/mcp.md gives these counts.
	for revision, required := range map[string]int{"2025-11-25": 18, "2026-07-28": 32} {
		report := conformance("client", "--command", `"$CLIENT"`, "--requirements", revision)
		// What follows this heading are extensions, and scenarios that came after the revision.
		_, optional, _ := strings.Cut(report, "Not scored for")
		passed := 0
		for _, match := range regexp.MustCompile(`(?m)^(✓|✗) (\S+): \d+ passed`).FindAllStringSubmatch(report, -1) {
			ok, scenario := match[1] == "✓", match[2]
			// This one times the client, which a busy machine can spoil, so it may run again by itself.
			for try := 0; !ok && scenario == "sse-retry" && try < 5; try++ {
				ok = strings.Contains(conformance("client", "--command", `"$CLIENT"`, "--scenario", scenario), " 0 failed")
			}
			if ok && !strings.Contains(optional, " "+scenario+" (") {
				passed++
			}
		}
		if passed != required {
			t.Errorf("%d of the %d scenarios that %s requires pass:\n%s", passed, required, revision, report)
		}
	}
}
