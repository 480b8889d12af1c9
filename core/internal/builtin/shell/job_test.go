//go:build unix

package shell

import (
	"context"
	"encoding/json"
	"net"
	"strings"
	"testing"
	"time"

	"kcode.invalid/kcode.git/core/tool"
)

func TestAJobIsWaitedForAndWrittenTo(t *testing.T) {
	b := newBench(t)
	b.options.Forbidden = func(_ context.Context, _ tool.Call, text string) string {
		return map[string]string{"rm": "a rule"}[text]
	}
	const script = `echo ready; while read -r line; do printf '\033[1mgot'; sleep 0.05; echo " $line"; done; echo bye`
	b.OK("bash", args{"command": script, "background": true}, "ends when kcode does")
	b.Gives("job", args{"id": "job1", "action": "read", "pattern": "^ready$"}, "ready\n[job1 is running]")
	b.OK("job", args{"id": "job1", "action": "read", "pattern": "ready", "wait_seconds": 0.05}, "has not printed the pattern")
	b.OK("job", args{"id": "job1", "action": "write", "input": "a (", "pattern": "got a ("}, "got a (")
	b.Fails("job", args{"id": "job1", "action": "write", "input": "rm"}, "not sent: a rule")
	b.Fails("job", args{"id": "job1", "action": "read", "input": "a"}, `"write"`)
	b.OK("job", args{"id": "job1", "action": "eof", "wait_seconds": 60}, "bye\n[job1 ended with exit code 0]")
	b.Fails("job", args{"id": "job1", "action": "write", "input": "late"}, "has ended")
}

func TestAPortIsWaitedFor(t *testing.T) {
	b := newBench(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := listener.Addr().(*net.TCPAddr).Port
	b.OK("bash", args{"command": "sleep 600", "background": true}, "job1")
	b.OK("job", args{"id": "job1", "action": "read", "port": port}, "is open")
	listener.Close()
	b.OK("job", args{"id": "job1", "action": "read", "port": port, "wait_seconds": 0.05}, "nothing listens")
	b.Fails("job", args{"id": "job1", "action": "read", "port": json.Number("70000.0")}, "65535")
}

func (b *bench) callAs(t *testing.T, caller, name string, given args) tool.Result {
	encoded, _ := json.Marshal(given)
	run := map[string]tool.Tool{"bash": b.bashTool(), "job": b.jobTool()}[name].Run
	result, err := run(t.Context(), tool.Call{Args: encoded, Caller: caller, Session: "s", Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestOnlyTheModelsCommandOutlivesTheDefaultTimeout(t *testing.T) {
	b := newBench(t)
	b.defaultTimeout = 50 * time.Millisecond
	for _, test := range []struct {
		caller string
		given  args
		want   string
	}{
		{tool.ByModel, args{"command": "sleep 600"}, "goes on as job1"},
		{tool.ByModel, args{"command": "sleep 600", "timeout_seconds": 0.05}, "was killed"},
		{"plugin:p", args{"command": "sleep 600"}, "was killed"},
	} {
		if result := b.callAs(t, test.caller, "bash", test.given); !strings.Contains(result.Text, test.want) {
			t.Errorf("%s %v: got %q, want %q", test.caller, test.given, result.Text, test.want)
		}
	}
	if jobs := b.Jobs(); len(jobs) != 1 || !jobs[0].Running {
		t.Errorf("got %+v, want one running job", jobs)
	}
}

func TestTheModelHearsOnceHowEachJobEnded(t *testing.T) {
	b := newBench(t)
	for _, given := range []args{
		{"command": "echo broken; exit 3"}, {"command": "true"}, {"command": "sleep 600", "timeout_seconds": 0.01},
		{"command": "sleep 600"}, {"command": "kill -9 $$"}, {"command": "exit 6"},
	} {
		given["background"] = true
		b.callAs(t, tool.ByModel, "bash", given)
	}
	if err := b.StopJob("job4"); err != nil {
		t.Fatal(err)
	}
	for _, j := range b.jobs.all {
		<-j.group.Done()
	}
	b.callAs(t, tool.ByModel, "job", args{"id": "job6", "action": "read"})
	for _, test := range []struct {
		session      string
		onlyFailures bool
		want         string
	}{
		{"other", false, ""},
		{"s", true, "job1 (echo broken; exit 3) ended with exit code 3. Its output ends:\nbroken\n\n" +
			"job5 (kill -9 $$) ended with exit code 137, killed by signal 9 (killed)."},
		{"s", false, "job2 (true) ended with exit code 0.\n\njob3 (sleep 600) ended: it reached its timeout of 10ms.\n\n" +
			"job4 (sleep 600) ended: the user stopped it."},
		{"s", false, ""},
	} {
		if got := b.TakeEndings(t.Context(), test.session, test.onlyFailures); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestTheNewsOfAJobQuotesNothingThatAHookMightRedact(t *testing.T) {
	b := newBench(t)
	b.options.Redacted = func() bool { return true }
	b.callAs(t, tool.ByModel, "bash", args{"command": "echo tok_$((1+1))", "background": true})
	<-b.jobs.all[0].group.Done()
	if got := b.TakeEndings(t.Context(), "s", false); strings.Contains(got, "tok_2") || !strings.Contains(got, "job tool") {
		t.Errorf("got %q", got)
	}
}

func TestAScriptGetsTheStreamsThoughAHookMightRedact(t *testing.T) {
	b := newBench(t)
	b.options.Redacted = func() bool { return true }
	b.Call.Caller = tool.ByCodeMode
	b.Call.OnProgress = func(text string) { t.Errorf("%q was streamed", text) }
	got := b.OK("bash", args{"command": "echo out; echo err >&2"}).Structured
	if want := `{"exit_code":0,"stdout":"out\n","stderr":"err\n"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
