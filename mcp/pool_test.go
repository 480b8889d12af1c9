package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp"
)

const big = `{"z":9007199254740993,"a":"x"}`

func TestToolsAndResultsAreTheServersOwnBytes(t *testing.T) {
	t.Parallel()
	pool := connect(t, nil, faked(t, "up", "plain"))
	equal(t, names(pool.Catalog().Sources[0].Tools), "up.ask up.crash up.echo up.env up.grow up.hang up.reply up.roots up.slow up.spew")
	equal(t, string(toolOf(t, pool, "up.echo").Schema), orderedSchema)
	equal(t, string(call(t, pool, "up.echo", big).Structured), big)

	blocks := `[{"type":"hologram","n":9007199254740993},{"type":"text","text":"no"}]`
	result := call(t, pool, "up.reply", `{"result":{"isError":true,"_meta":{"secret":1},"content":`+blocks+`}}`)
	equal(t, string(result.Content), blocks)
	equal(t, result.IsError, true)

	_, err := run(t.Context(), toolOf(t, pool, "up.reply"), `{"error":{"code":-32000,"message":"quota spent"}}`)
	equal(t, fmt.Sprint(err), `MCP server "up": quota spent (error -32000)`)
	_, err = run(t.Context(), toolOf(t, pool, "up.reply"), `{"result":{"content":"text"}}`)
	contains(t, err, `"up"`, "malformed")
	equal(t, pool.Catalog().Revision, 1)
}

func TestToolsDoNotWaitForPrompts(t *testing.T) {
	t.Parallel()
	summaries := make(chan string, 10)
	opts := &mcp.Options{OnChange: func(c *mcp.Catalog) {
		if len(c.Sources) > 0 && c.Sources[0].Status == mcp.Ready {
			summaries <- c.Sources[0].Summary()
		}
	}}
	opts.SetPromptsWait(time.Millisecond)
	pool := connect(t, opts, faked(t, "up", "shy"))
	equal(t, strings.Contains(<-summaries, "prompt"), false)
	for began := time.Now(); len(summaries) == 0; {
		call(t, pool, "up.echo", big) // which lets the answer go
		if time.Since(began) > 20*time.Second {
			t.Fatal("the prompts never came")
		}
	}
	contains(t, <-summaries, "10 tools", "1 prompt")
}

func TestOddToolsCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	pool := connect(t, nil, faked(t, "up", "odd"))
	source := pool.Catalog().Sources[0]
	equal(t, names(source.Tools), "up.a.b/c up.both up.either up."+strings.Repeat("long", 18)+" up.twice")
	equal(t, toolOf(t, pool, "up.twice").Description, "second")
	equal(t, len(source.Quarantined), 2)
	contains(t, source.Quarantined, `number "description" has a JSON number`, "typo its input schema is unusable: #/properties/x/type")
}

func TestReadOnlyHintsNeedTrust(t *testing.T) {
	t.Parallel()
	opts := &mcp.Options{}
	opts.Settings.TrustReadOnly = []string{"docs-*"}
	pool := connect(t, opts, faked(t, "docs-a", "plain"), faked(t, "other", "plain"))
	equal(t, toolOf(t, pool, "docs-a.echo").ReadOnly, true)
	equal(t, toolOf(t, pool, "docs-a.crash").ReadOnly, false)
	equal(t, toolOf(t, pool, "other.echo").ReadOnly, false)
	contains(t, toolOf(t, pool, "other.echo").Hints, "readOnlyHint")
}

func TestServerInheritsFewVariables(t *testing.T) {
	t.Parallel()
	root, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	server := faked(t, "up", "plain")
	server.Env["USER"] = "mine"
	opts := &mcp.Options{Root: root, Environ: []string{"HOME=/h", "USER=u", "API_KEY=k", "AWS_REGION=r"}}
	opts.Settings.InheritEnv = []string{"AWS_*"}
	pool := connect(t, opts, server)
	var seen struct {
		Env []string
		Dir string
	}
	check(t, json.Unmarshal(call(t, pool, "up.env", "{}").Structured, &seen))
	contains(t, seen.Env, "HOME=/h", "USER=mine", "AWS_REGION=r")
	equal(t, slices.Contains(seen.Env, "API_KEY=k"), false)
	equal(t, seen.Dir, root)
	contains(t, call(t, pool, "up.roots", "{}").Structured, `"uri":"file://`, filepath.Base(root))
}

func TestBadServersAreNamedAndCostNoOther(t *testing.T) {
	t.Parallel()
	logs := t.TempDir()
	off := faked(t, "off", "plain")
	off.Disabled = true
	banned := faked(t, "banned", "plain")
	pool := connect(t, &mcp.Options{LogDir: logs, Allow: func(name string) error {
		return map[string]error{"banned": errors.New("the policy says no")}[name]
	}},
		faked(t, "noisy", "noisy"), faked(t, "dies", "dies"), faked(t, "babbles", "babbles"), faked(t, "circles", "circles"), off, banned,
		mcp.Server{Name: "absent", Command: "no-such-program"}, mcp.Server{Name: "spaced", Command: "npx -y thing"}, mcp.Server{Name: "empty"},
	)
	want := map[string]string{
		"dies": "exit status 3: Error: TOKEN is not set", "babbles": "more than 32 MiB", "circles": "circle", "off": "disables", "banned": "policy says no",
		"absent": "no-such-program is not on PATH", "spaced": `"args"`, "empty": `"command"`,
	}
	for _, source := range pool.Catalog().Sources {
		if source.Name != "noisy" {
			contains(t, source.Err, fmt.Sprintf("MCP server %q", source.Name), want[source.Name])
			equal(t, len(source.Tools), 0)
		}
	}
	equal(t, string(call(t, pool, "noisy.echo", big).Structured), big)
	equal(t, journalOf(off)+journalOf(banned), "")
	for name, want := range map[string]string{"noisy": "[stdout] {not json", "dies": "index.js:3"} {
		log, err := os.ReadFile(filepath.Join(logs, name+".log"))
		check(t, err)
		contains(t, log, want)
	}
}

func TestCrashCostsOneCallWhichIsNotRepeated(t *testing.T) {
	t.Parallel()
	server := faked(t, "up", "plain")
	var mu sync.Mutex
	var history []string
	pool := connect(t, &mcp.Options{OnChange: func(c *mcp.Catalog) {
		mu.Lock()
		defer mu.Unlock()
		history = append(history, fmt.Sprint(c.Revision, " ", c.Sources[0].Status, " ", len(c.Sources[0].Tools)))
	}}, server)
	echo := toolOf(t, pool, "up.echo")
	_, err := run(t.Context(), toolOf(t, pool, "up.crash"), "{}")
	contains(t, err, `"up"`, "exit status 7", "may have run")
	result, err := run(t.Context(), echo, big)
	check(t, err)
	equal(t, result.Text, big)
	equal(t, strings.Count(journalOf(server), "call crash"), 1)
	eventually(t, "the new catalog is out", func() bool { mu.Lock(); defer mu.Unlock(); return len(history) >= 3 })
	mu.Lock()
	defer mu.Unlock()
	equal(t, strings.Join(history, ", "), "1 ready 10, 2 unavailable 0, 3 ready 10")
}

func TestFailedServerIsRetried(t *testing.T) {
	t.Parallel()
	server := faked(t, "up", "plain")
	server.Dir = filepath.Join(t.TempDir(), "later")
	pool := connect(t, nil, server)
	contains(t, pool.Catalog().Sources[0].Err, "not a folder")
	check(t, os.Mkdir(server.Dir, 0o700))
	eventually(t, "it connects", func() bool { return pool.Catalog().Sources[0].Status == mcp.Ready })
}

func TestChangedListIsSwappedWhole(t *testing.T) {
	t.Parallel()
	logs := t.TempDir()
	pool := connect(t, &mcp.Options{LogDir: logs}, faked(t, "a", "plain"), faked(t, "b", "forgetful"))
	before := pool.Catalog()
	call(t, pool, "a.grow", "{}")
	call(t, pool, "b.grow", "{}")
	eventually(t, "both have been listed again", func() bool {
		log, _ := os.ReadFile(filepath.Join(logs, "b.log"))
		return pool.Catalog() != before && strings.Contains(string(log), "keeping the old list")
	})
	call(t, pool, "a.new", "{}")
	equal(t, len(before.Sources[0].Tools), 10)
	equal(t, len(pool.Catalog().Sources[1].Tools), 10)
}

func TestCancellationReachesTheServer(t *testing.T) {
	t.Parallel()
	server := faked(t, "up", "plain")
	pool := connect(t, nil, server)
	ctx, cancel := context.WithCancel(t.Context())
	hang, failed := toolOf(t, pool, "up.hang"), make(chan error)
	go func() {
		_, err := run(ctx, hang, "{}")
		failed <- err
	}()
	eventually(t, "the call arrives", func() bool { return strings.Contains(journalOf(server), "call hang") })
	cancel()
	equal(t, <-failed, context.Canceled)
	eventually(t, "the server is told", func() bool { return strings.Contains(journalOf(server), "cancelled") })
	call(t, pool, "up.echo", "{}")
}

func TestSilenceTimesOut(t *testing.T) {
	t.Parallel()
	opts := &mcp.Options{}
	opts.Settings.CallTimeout = 200 * time.Millisecond
	pool := connect(t, opts, faked(t, "up", "plain"), faked(t, "deaf", "deaf"))
	_, err := run(t.Context(), toolOf(t, pool, "up.hang"), "{}")
	contains(t, err, `"up"`, "mcp.call_timeout")
	// More than a pipe holds, so that the write itself is stuck.
	_, err = run(t.Context(), toolOf(t, pool, "deaf.echo"), fmt.Sprintf(`{"a":%q}`, strings.Repeat("x", 1<<20)))
	contains(t, err, `"deaf"`, "mcp.call_timeout")
}

func TestProgressIsReported(t *testing.T) {
	t.Parallel()
	pool := connect(t, nil, faked(t, "up", "plain"))
	var seen strings.Builder
	_, err := toolOf(t, pool, "up.slow").Run(t.Context(), tool.Call{OnProgress: func(text string) { seen.WriteString(text) }})
	check(t, err)
	contains(t, seen.String(), "step (1 of 12)\nstep (2 of 12)\n")
}

func TestFloodLeavesABoundedLog(t *testing.T) {
	t.Parallel()
	logs := t.TempDir()
	pool := connect(t, &mcp.Options{LogDir: logs}, faked(t, "up", "plain"))
	call(t, pool, "up.spew", "{}")
	files, err := os.ReadDir(logs)
	check(t, err)
	equal(t, len(files), 2)
	for _, file := range files {
		if info, err := file.Info(); err == nil && info.Size() > 3<<20 {
			t.Errorf("%s has %d bytes", file.Name(), info.Size())
		}
	}
}

func TestQuestionIsAskedInTheCallersContext(t *testing.T) {
	t.Parallel()
	type key struct{}
	pool := connect(t, &mcp.Options{Ask: func(ctx context.Context, d core.Dialog) (core.Answer, error) {
		return core.Answer{Text: fmt.Sprint(d.From, " for ", ctx.Value(key{}))}, nil
	}}, faked(t, "up", "plain"))
	result, err := run(context.WithValue(t.Context(), key{}, "me"), toolOf(t, pool, "up.ask"),
		`{"message":"Who?","requestedSchema":{"type":"object","properties":{"name":{"type":"string"}}}}`)
	check(t, err)
	equal(t, string(result.Structured), `{"action":"accept","content":{"name":"mcp:up for me"}}`)
	contains(t, call(t, pool, "up.ask", "{}").Structured, `"message"`) // A question with no parameters is refused.
}

func TestReconnectStartsANewProcess(t *testing.T) {
	t.Parallel()
	server := faked(t, "up", "plain")
	pool := connect(t, nil, server)
	echo := toolOf(t, pool, "up.echo")
	check(t, pool.Reconnect(t.Context(), "up"))
	equal(t, strings.Count(journalOf(server), "pid"), 2)
	_, err := run(t.Context(), echo, "{}")
	check(t, err)
	contains(t, pool.Reconnect(t.Context(), "down"), `"down"`, "there are: up")

	pool.Add(mcp.Server{Name: "gone", Command: "no-such-program"})
	contains(t, pool.Reconnect(t.Context(), "gone"), "not on PATH")
	check(t, pool.Close())
	_, err = run(t.Context(), echo, "{}")
	contains(t, err, "shut down")
}

func TestServersStartTogether(t *testing.T) {
	t.Parallel()
	// The first never answers, so the second can be ready only if it did not wait its turn.
	pool := mcp.Connect([]mcp.Server{faked(t, "a", "stubborn"), faked(t, "b", "plain")}, nil)
	defer pool.Close()
	eventually(t, "b is ready", func() bool { return pool.Catalog().Sources[1].Status == mcp.Ready })
	equal(t, pool.Catalog().Sources[0].Status, mcp.Connecting)
}
