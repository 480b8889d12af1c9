package mcp_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

// BenchmarkCall makes one call to a stdio server in three ways, taking turns so that all see the
// same load. It reports the pool's time, and that of a host's whole dispatch, over the bare SDK's.
func BenchmarkCall(b *testing.B) {
	server := fakedWith("up", "plain", "")
	cmd := exec.Command(server.Command)
	cmd.Env = []string{"FAKE_MCP=plain"}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "bare"}, nil).
		Connect(b.Context(), &sdk.CommandTransport{Command: cmd}, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	check(b, err)
	defer session.Close()
	h := openHost(b, `permissions.allow = ["up.*"]`, server)
	echo := toolOf(b, h.pool, "up.echo")
	args := json.RawMessage(`{"z":42,"a":"hello"}`)
	ways := []func(){
		func() {
			_, err := session.CallTool(b.Context(), &sdk.CallToolParams{Name: "echo", Arguments: args})
			check(b, err)
		},
		func() {
			_, err := echo.Run(b.Context(), tool.Call{Args: args})
			check(b, err)
		},
		func() { equal(b, h.Call(b.Context(), tool.Call{Name: "up.echo", Args: args}).IsError, false) },
	}
	var took [3]time.Duration
	for b.Loop() {
		for i, way := range ways {
			took[i] += timed(func() {
				for range 100 {
					way()
				}
			})
		}
	}
	b.ReportMetric(float64(took[0].Microseconds())/float64(100*b.N), "sdk-µs/call")
	b.ReportMetric(float64(took[1])/float64(took[0]), "pool/sdk")
	b.ReportMetric(float64(took[2])/float64(took[0]), "host/sdk")
}

// BenchmarkStart compares ten servers with one, each of which takes 200 ms to answer.
func BenchmarkStart(b *testing.B) {
	start := func(n int) time.Duration {
		var servers []mcp.Server
		for i := range n {
			servers = append(servers, fakedWith(fmt.Sprint("s", i), "late", ""))
		}
		var pool *mcp.Pool
		took := timed(func() { pool = connect(b, nil, servers...) })
		for _, source := range pool.Catalog().Sources {
			check(b, source.Err)
		}
		check(b, pool.Close())
		return took
	}
	var one, ten time.Duration
	for b.Loop() {
		one, ten = one+start(1), ten+start(10)
	}
	b.ReportMetric(float64(ten)/float64(one), "ten/one")
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}
