//go:build linux

package bench_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// quickModel calls bash a number of times, and then ends. Unlike the scripted model it does not parse a
// request, which in a long run would take longer than all that is being measured.
type quickModel struct {
	mu         sync.Mutex
	left       int
	resultSize int
	body       bytes.Buffer
}

func (m *quickModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.body.Reset()
	_, _ = m.body.ReadFrom(r.Body)
	end := m.body.Bytes()[max(0, m.body.Len()-4000):]
	block, stop := `{"type":"text","text":"All is done."}`, "end_turn"
	if m.left > 0 && !bytes.Contains(end, []byte("Summarise this")) {
		m.left--
		block = fmt.Sprintf(`{"type":"tool_use","id":"call%d","name":"bash","input":{"command":"printf %%0%dd %d"}}`, m.left, m.resultSize, m.left)
		stop = "tool_use"
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range []string{
		fmt.Sprintf(`{"type":"message_start","message":{"usage":{"input_tokens":%d}}}`, m.body.Len()/4),
		`{"type":"content_block_start","content_block":` + block + `}`,
		`{"type":"content_block_stop"}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":20}}`,
		`{"type":"message_stop"}`,
	} {
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

// BenchmarkRoundCost shows whether a round gets dearer as a session's log grows. The window is that of an unknown
// model, so small results fill it with the most messages, and large ones bring the most summaries.
func BenchmarkRoundCost(b *testing.B) {
	model := &quickModel{}
	server := httptest.NewServer(model)
	defer server.Close()
	p := build(b, server.URL)
	for _, resultSize := range []int{4, 2000} {
		for _, rounds := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%d-bytes/%d-rounds", resultSize, rounds), func(b *testing.B) {
				var cpu time.Duration
				var peak int64
				for b.Loop() {
					model.mu.Lock()
					model.left, model.resultSize = rounds, resultSize
					model.mu.Unlock()
					cmd := p.command(p.binary, "-p", "Go on.", "--output-format", "json", "--max-rounds", fmt.Sprint(2*rounds))
					if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), fmt.Sprintf(`"rounds":%d,`, rounds+1)) {
						b.Fatalf("%v\n%s", err, out)
					}
					cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
					peak = max(peak, peakKB(cmd.ProcessState.SysUsage().(*syscall.Rusage)))
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*rounds), "µs/round")
				b.ReportMetric(float64(cpu.Microseconds())/float64(b.N*rounds), "own-cpu-µs/round")
				b.ReportMetric(float64(peak)/1024, "peak-MB")
			})
		}
	}
}

func peakKB(used *syscall.Rusage) int64 { return int64(used.Maxrss) } //nolint:unconvert // it is narrower on some systems
