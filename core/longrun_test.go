package core_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/tool"
)

// providerFunc keeps no request, unlike a scripted model, so it suits a run of thousands.
type providerFunc func(*model.Request) (*model.Reply, error)

func (f providerFunc) Stream(_ context.Context, req *model.Request, _ func(model.Delta)) (*model.Reply, error) {
	return f(req)
}

// longRun plays one turn. The model has the tool "work", whose result names its call and has that many bytes of fill.
func longRun(t testing.TB, cfg *config.Config, answer providerFunc) *core.Result {
	type args struct {
		Call, Bytes int
		Fill        string
	}
	work := tool.Tool{Name: "work", Description: "Works.", Schema: []byte(`{"type":"object"}`), ReadOnly: true}
	work.Run = tool.Func(func(_ context.Context, _ tool.Call, a args) (tool.Result, error) {
		return tool.Result{Text: fmt.Sprintf("result %d\n", a.Call) + strings.Repeat(strings.Repeat(a.Fill, 49)+"\n", a.Bytes/50)}, nil
	})
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cfg.Permissions.Mode = "bypass"
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: cfg, Provider: answer, Tools: []tool.Tool{work}, Environ: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	s, err := host.NewSession(nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Prompt(t.Context(), core.Input{Text: "Do the long task."})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func workCall(n, bytes int, fill, padding string) model.Block {
	args := fmt.Appendf(nil, `{"call":%d,"bytes":%d,"fill":%q,"padding":%q}`, n, bytes, fill, padding)
	return model.Block{Type: model.CallBlock, ID: fmt.Sprint("call_", n), Name: "work", Args: args}
}

func textBlock(kind model.BlockType, tokens int) model.Block {
	return model.Block{Type: kind, Text: strings.Repeat("word", tokens)}
}

// skewed returns a size around median, with the long tail that real ones have.
func skewed(r *rand.Rand, median int) int { return int(float64(median) * math.Exp(r.NormFloat64())) }

// denseTokens counts as no estimate can foresee: each Z is a token, and three other bytes are one.
func denseTokens(req *model.Request) int {
	tokens := (&model.Request{System: req.System, Tools: req.Tools}).Tokens() * 4 / 3
	for _, m := range req.Messages {
		for _, b := range m.Blocks {
			dense := strings.Count(b.Text, "Z")
			tokens += dense + (len(b.Text)+len(b.Args)-dense)/3 + 4
		}
	}
	return tokens
}

func TestALongRunGoesOnAndShowsEveryResult(t *testing.T) {
	const rounds = 2000
	for window, mostSummaries := range map[int]int{16_000: rounds / 2, 200_000: rounds / 100, 1_000_000: 1} {
		t.Run(fmt.Sprint(window), func(t *testing.T) {
			t.Parallel()
			cfg := config.Defaults()
			cfg.DefaultModel, cfg.Models = "ollama/m", map[string]config.Model{"m": {ContextWindow: window}}
			r := rand.New(rand.NewPCG(17, uint64(window)))
			var round, calls, shown, summaries, overflows int
			var refused bool // the latest request for this round
			longRun(t, cfg, func(req *model.Request) (*model.Reply, error) {
				tokens := denseTokens(req)
				if tokens > window {
					if refused || req.Aside {
						return nil, fmt.Errorf("round %d overflowed again, or its summary did, with %d tokens", round, tokens)
					}
					refused, overflows = true, overflows+1
					return nil, model.ErrOverflow
				}
				reply := &model.Reply{Stop: model.StopEnd, Usage: model.Usage{Input: tokens, Output: 50}}
				if req.Aside {
					summaries++
					reply.Message.Blocks = []model.Block{textBlock(model.TextBlock, min(window/30, 1500))}
					return reply, nil
				}
				for _, m := range req.Messages[max(len(req.Messages)-20, 0):] {
					if strings.HasPrefix(m.Text(), fmt.Sprintf("result %d\n", shown)) {
						shown++
					}
				}
				if shown != calls || !slices.ContainsFunc(req.Messages, func(m model.Message) bool { return m.Text() == "Do the long task." }) {
					return nil, fmt.Errorf("round %d lacks result %d, or the prompt", round, shown)
				}
				round, refused = round+1, false
				reply.Message.Blocks = []model.Block{textBlock(model.TextBlock, 20)}
				for n := []int{1, 1, 1, 1, 1, 1, 1, 2, 2, 8}[r.IntN(10)]; n > 0 && round < rounds; n-- {
					fill := "x"
					if r.IntN(30) == 0 {
						fill = "Z"
					}
					reply.Message.Blocks = append(reply.Message.Blocks, workCall(calls, skewed(r, 2000), fill, ""))
					calls++
				}
				return reply, nil
			})
			t.Logf("%d summaries and %d overflows in %d rounds", summaries, overflows, round)
			if round != rounds || summaries > mostSummaries || overflows > rounds/20 {
				t.Fail()
			}
		})
	}
}

// replayCost returns what a seeded run costs at a model's catalog prices.
//
// Of its rounds 45% read a file, 35% run a command and 20% edit, and each reply thinks for about 150 tokens.
// The cache works as Anthropic's does: a request reuses the last one only up to a place where both have a mark.
// Those are the end of the system prompt, the settled messages, and the last request's end.
func replayCost(t testing.TB, info model.Info, rounds int, cfg *config.Config) float64 {
	cfg.DefaultModel = info.Name
	r := rand.New(rand.NewPCG(17, 0))
	var cached []model.Message
	round := 0
	sameMessage := func(a, b model.Message) bool {
		return slices.EqualFunc(a.Blocks, b.Blocks, func(a, b model.Block) bool { return a.Text == b.Text && a.ID == b.ID })
	}
	return longRun(t, cfg, func(req *model.Request) (*model.Reply, error) {
		reply := &model.Reply{Stop: model.StopEnd}
		reused := model.Request{System: req.System, Tools: req.Tools}
		for i := 0; i < min(len(cached), len(req.Messages)) && sameMessage(cached[i], req.Messages[i]); i++ {
			if i == len(cached)-1 || cached[i].Settled && req.Messages[i].Settled {
				reused.Messages = cached[:i+1]
			}
		}
		if cached != nil {
			reply.Usage.CacheRead = reused.Tokens()
		}
		reply.Usage.CacheWrite, cached = req.Tokens()-reply.Usage.CacheRead, req.Messages

		if req.Aside {
			reply.Message.Blocks = []model.Block{textBlock(model.TextBlock, 2000)}
		} else {
			round++
			blocks := []model.Block{textBlock(model.ThinkingBlock, skewed(r, 90)), textBlock(model.TextBlock, 25)}
			switch kind := r.IntN(100); {
			case round == rounds:
			case kind < 45:
				blocks = append(blocks, workCall(round, skewed(r, 15_000), "x", ""))
			case kind < 80:
				blocks = append(blocks, workCall(round, skewed(r, 7000), "x", strings.Repeat("x", 60)))
			default:
				blocks = append(blocks, workCall(round, 200, "x", strings.Repeat("x", skewed(r, 600))))
			}
			reply.Message.Blocks = blocks
		}
		reply.Usage.Output = reply.Message.Tokens()
		reply.Usage.Cost = info.Cost(reply.Usage)
		return reply, nil
	}).Usage.Cost
}

// costs returns the cost of a run under the default settings, and with the whole conversation kept up to 80% of the window.
func costs(t testing.TB, name string, rounds int) (managed, whole float64) {
	info, err := provider.Open(nil, "", nil).Resolve(name)
	if err != nil {
		t.Fatal(err)
	}
	keepAll := config.Defaults()
	keepAll.Compaction = config.Compaction{AutoCompactTokens: info.Window * 4 / 5}
	return replayCost(t, info, rounds, config.Defaults()), replayCost(t, info, rounds, keepAll)
}

func TestALongRunCostsLessAndAShortOneNoMore(t *testing.T) {
	for rounds, least := range map[int]float64{30: 1, 100: 1, 280: 2.5} {
		if managed, whole := costs(t, "claude-sonnet-5-5", rounds); whole/managed < least-0.001 {
			t.Errorf("%d rounds cost $%.2f, against $%.2f", rounds, managed, whole)
		}
	}
}

func BenchmarkLongRunCost(b *testing.B) {
	for _, name := range []string{"claude-sonnet-5-5", "claude-opus-5", "gpt-6.1-sol"} {
		for _, rounds := range []int{30, 100, 280} {
			b.Run(fmt.Sprintf("%s/%d", name, rounds), func(b *testing.B) {
				var managed, whole float64
				for b.Loop() {
					managed, whole = costs(b, name, rounds)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(managed, "USD")
				b.ReportMetric(whole, "USD-whole")
				b.ReportMetric(whole/managed, "times-cheaper")
			})
		}
	}
}
