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

// unsupported are the scenarios that fail, with the reason. docs/mcp.md lists the same.
var unsupported = map[string]string{
	"auth/2025-03-26-oauth-metadata-backcompat": "its metadata names another issuer than the one that served it, which RFC 8414 forbids and the SDK refuses",
	"auth/client-credentials-basic":             "an extension: kcode logs in as a user, not as a machine",
	"auth/client-credentials-jwt":               "an extension: kcode logs in as a user, not as a machine",
	"auth/cross-app-access-complete-flow":       "an extension: kcode does not exchange an identity provider's token",
}

// conformanceClient is the program that the suite drives. It does what a user would: connect, call
// every tool, and log in when told to, giving up after three logins.
func conformanceClient(url string) int {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given)
	server := mcp.Server{Name: "suite", URL: url, OAuth: mcp.OAuth{
		ClientID: given.ID, ClientSecret: given.Secret, ClientMetadataURL: "https://conformance-test.local/client-metadata.json",
	}}
	tokens, _ := os.MkdirTemp("", "tokens")
	defer os.RemoveAll(tokens)
	opts := &mcp.Options{TokenDir: tokens, Ask: takeDefaults}
	err := useEveryTool(server, opts)
	for logins := 0; logins < 3 && errors.Is(err, mcp.ErrLogin); logins++ {
		if err = mcp.Login(context.Background(), server, browse, opts); err == nil {
			err = useEveryTool(server, opts)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func useEveryTool(server mcp.Server, opts *mcp.Options) error {
	pool := mcp.Connect([]mcp.Server{server}, opts)
	defer pool.Close()
	_ = pool.Wait(context.Background())
	source := pool.Catalog().Sources[0]
	for _, t := range source.Tools {
		if _, err := run(context.Background(), t, `{"a":2,"b":3}`); err != nil {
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
	report := conformance("client", "--command", `"$CLIENT"`, "--suite", "all")
	passed := 0
	for _, match := range regexp.MustCompile(`(?m)^(✓|✗) (\S+): \d+ passed`).FindAllStringSubmatch(report, -1) {
		ok, scenario := match[1] == "✓", match[2]
		// This one times the client, which a busy machine can spoil, so it may run again by itself.
		for try := 0; !ok && scenario == "sse-retry" && try < 5; try++ {
			ok = strings.Contains(conformance("client", "--command", `"$CLIENT"`, "--scenario", scenario), " 0 failed")
		}
		switch reason := unsupported[scenario]; {
		case ok && reason == "":
			passed++
		case ok:
			t.Errorf("%s passes now; take it off the list, here and in the docs", scenario)
		case reason != "":
			t.Logf("%s fails: %s", scenario, reason)
		}
	}
	t.Logf("%d of %d scenarios pass", passed, passed+len(unsupported))
	if passed != 22 {
		t.Errorf("22 should:\n%s", report)
	}
}
