package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/provider/internal/catalog"
	"kcode.invalid/kcode.git/core/support/rawjson"
	_ "kcode.invalid/kcode.git/core/support/seeded"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, path string, data []byte) {
	t.Helper()
	var got bytes.Buffer
	if err := json.Indent(&got, append(data, '\n'), "", " "); err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); !bytes.Equal(got.Bytes(), want) {
		t.Errorf("%s differs (rewrite it with -update); got:\n%s", path, &got)
	}
}

func target(api API, dialect Dialect, id string) Target {
	m := catalog.Lookup(id)
	m.MaxOutput = cmp.Or(m.MaxOutput, 16384)
	return Target{API: api, Dialect: dialect, Name: "p/" + id, ID: id, Model: m}
}

// targets are named like the streams in testdata.
func targets() map[string]Target {
	return map[string]Target{
		"anthropic":       target(Anthropic, Claude, "claude-sonnet-5-5"),
		"responses":       target(Responses, OpenAI, "gpt-6.1-sol"),
		"responses-terse": target(Responses, "", "local"),
		"chat":            target(Chat, DeepSeek, "deepseek-v4-pro"),
		"openrouter":      target(Chat, OpenRouter, "anthropic/claude-sonnet-5.5"),
		"ollama":          target(OllamaChat, Ollama, "qwen"),
		"mistral":         target(Chat, "", "magistral-medium-latest"),
		"gemini":          target(Chat, Gemini, "gemini-4-argon"),
	}
}

func encode(t interface{ Fatal(...any) }, to Target, req *model.Request) []byte {
	body, err := new(Encoder).Encode(to, req)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func result(id, text string) model.Message {
	return model.Message{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: id, Text: text}}}
}

var hi = model.Text(model.User, "hi")

// Each conversation holds a round by another model, and the reply in the target's own stream as a session stores it.
func TestGoldenRequests(t *testing.T) {
	picture := []model.Image{{MediaType: "image/png", Data: []byte("png")}}
	foreignID := "functions.fs_read:0"
	for name, to := range targets() {
		reply, _ := play(t, to, stream(t, name))
		var own model.Message
		if stored, _ := rawjson.Marshal(reply.Message); json.Unmarshal(stored, &own) != nil {
			t.Fatalf("%s cannot be stored", stored)
		}
		req := &model.Request{
			System: "Be brief.", Effort: "medium", MaxTokens: 8000, Session: "S1", Schema: []byte(`{"type":"object"}`),
			Tools: []model.ToolSpec{{Name: "bash", Description: "Runs a command.", Schema: []byte(`{"type":"object"}`)}},
			Messages: []model.Message{
				hi,
				{Role: model.Assistant, Model: "p/other", Blocks: []model.Block{
					{Type: model.ThinkingBlock, Text: "not theirs to see", Replay: []byte(`{"signature":"x","field":"reasoning"}`)},
					{Type: model.CallBlock, ID: foreignID, Name: "fs.read", Args: []byte(`{}`), Replay: []byte(`{"id":"fc_0"}`)},
				}},
				{Role: model.ToolResult, Blocks: []model.Block{{Type: model.ResultBlock, ID: foreignID, Text: "blurred", IsError: true, Images: picture}}},
				{Role: model.User, Blocks: []model.Block{{Type: model.ImageBlock, Images: picture}}},
				own,
			},
		}
		for _, call := range own.Calls() {
			req.Messages = append(req.Messages, result(call.ID, ""))
		}
		golden(t, "testdata/requests/"+name+".json", encode(t, to, req))
	}
}

func TestEffort(t *testing.T) {
	const adaptive = `"thinking":{"display":"summarized","type":"adaptive"}`
	for _, c := range []struct {
		to           Target
		effort, want string
	}{
		{target(Anthropic, "", "claude-haiku-4-5-20251001"), "", ``},
		{target(Anthropic, "", "claude-haiku-4-5"), "low", `"thinking":{"budget_tokens":2048,"type":"enabled"}`},
		{target(Anthropic, "", "claude-haiku-4-5"), "high", `"thinking":{"budget_tokens":4000,"type":"enabled"}`},
		{target(Anthropic, "", "claude-opus-4-5"), "none", `"output_config":{"effort":"low"}`},
		{target(Anthropic, "", "claude-opus-4-6"), "xhigh", `"output_config":{"effort":"max"},"thinking":{"type":"adaptive"}`},
		{target(Anthropic, "", "claude-opus-5"), "none", `"output_config":{"effort":"low"},"thinking":{"type":"disabled"}`},
		{target(Anthropic, "", "claude-opus-5-5"), "none", `"output_config":{"effort":"low"},` + adaptive},
		{target(Anthropic, "", "claude-sonnet-5-5"), "none", `"output_config":{"effort":"low"},"thinking":{"type":"between_tools"}`},
		{target(Anthropic, "", "claude-haiku-9"), "", adaptive},
		{target(Responses, "", "gpt-4.1-mini"), "high", ``},
		{target(Responses, "", "gpt-5.5"), "max", `"reasoning":{"effort":"xhigh","summary":"auto"}`},
		{target(Responses, "", "gpt-6-luna"), "none", `"reasoning":{"effort":"none"}`},
		{target(Responses, "", "gpt-6-astra"), "minimal", `"reasoning":{"effort":"low","summary":"auto"}`},
		{target(Chat, "", "qwen"), "", ``},
		{target(Chat, "", "qwen"), "max", `"reasoning_effort":"high"`},
		{target(Chat, DeepSeek, "deepseek-v4-pro"), "none", `"thinking":{"type":"disabled"}`},
	} {
		var body map[string]json.RawMessage
		if err := json.Unmarshal(encode(t, c.to, &model.Request{Messages: []model.Message{hi}, Effort: c.effort, MaxTokens: 8000}), &body); err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, key := range []string{"output_config", "reasoning", "reasoning_effort", "thinking"} {
			if body[key] != nil {
				got = append(got, fmt.Sprintf("%q:%s", key, body[key]))
			}
		}
		if got := strings.Join(got, ","); got != c.want {
			t.Errorf("%s at %q: got %s, want %s", c.to.ID, c.effort, got, c.want)
		}
	}
}

func TestNoBudgetWhereItWouldBeRefused(t *testing.T) {
	call := model.Message{Role: model.Assistant, Blocks: []model.Block{{Type: model.CallBlock, ID: "a", Name: "t"}}}
	for name, req := range map[string]*model.Request{
		"a small output":                     {Effort: "high", MaxTokens: 1024, Messages: []model.Message{hi}},
		"a turn that began without thinking": {Effort: "high", Messages: []model.Message{hi, call, result("a", "ok")}},
	} {
		if body := encode(t, target(Anthropic, "", "claude-haiku-4-5"), req); bytes.Contains(body, []byte("budget")) {
			t.Errorf("%s: %s", name, body)
		}
	}
}

func TestItemIDsGoWithTheirReasoning(t *testing.T) {
	to := targets()["responses"]
	reply, _ := play(t, to, stream(t, "responses"))
	reply.Message.Blocks = reply.Message.Blocks[1:]
	body := string(encode(t, to, &model.Request{Messages: []model.Message{hi, reply.Message, result("call_a", "ok")}}))
	if strings.Contains(body, `"id"`) || !strings.Contains(body, `"phase":"commentary"`) {
		t.Error(body)
	}
}

func TestASchemaIsToldOnce(t *testing.T) {
	const schema = `{"title":"wanted"}`
	for _, prompt := range []string{"hi", "Fit " + schema} {
		req := &model.Request{Schema: []byte(schema), Messages: []model.Message{model.Text(model.User, prompt)}}
		if body := encode(t, targets()["chat"], req); bytes.Count(body, []byte("wanted")) != 1 {
			t.Errorf("%s", body)
		}
	}
}

func TestCalledToolsAreDeclaredForAServerThatInsists(t *testing.T) {
	to := targets()["chat"]
	reply, _ := play(t, to, stream(t, "chat"))
	for _, option := range ParseError(400, []byte("The toolConfig field must be defined")).Blames() {
		to.Refused |= option
	}
	body := encode(t, to, &model.Request{Messages: []model.Message{hi, reply.Message, result("call_a", "ok")}})
	if !bytes.Contains(body, []byte(`"tools":[{"type":"function","function":{"name":"bash"`)) {
		t.Errorf("%s", body)
	}
}

// messyRound draws a user's message, or a reply with its results, of any shape that a history can hold.
func messyRound(t *rapid.T) []model.Message {
	text := rapid.SampledFrom([]string{"", " \n", "words", "<a & b>"})
	if rapid.Bool().Draw(t, "user") {
		return []model.Message{model.Text(model.User, text.Draw(t, "prompt"))}
	}
	round := []model.Message{{Role: model.Assistant, Model: "p/other"}}
	for range rapid.IntRange(0, 4).Draw(t, "blocks") {
		b := model.Block{Type: rapid.SampledFrom([]model.BlockType{model.TextBlock, model.ThinkingBlock, model.CallBlock}).Draw(t, "type")}
		if b.Type == model.CallBlock {
			b.ID = rapid.SampledFrom([]string{"", "a", "b", "x|y", strings.Repeat("z", 70)}).Draw(t, "id")
			b.Name = rapid.SampledFrom([]string{"", "bash", "a.b/c"}).Draw(t, "name")
			round = append(round, result(b.ID, text.Draw(t, "result")))
		} else {
			b.Text = text.Draw(t, "text")
		}
		round[0].Blocks = append(round[0].Blocks, b)
	}
	return round
}

func TestAnyHistoryIsAcceptedAndOnlyGrows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := &model.Request{System: "Be brief."}
		previous := map[API]string{}
		for _, round := range rapid.SliceOfN(rapid.Custom(messyRound), 1, 6).Draw(t, "rounds") {
			req.Messages = append(req.Messages, round...)
			before, _ := json.Marshal(req)

			w := httptest.NewRecorder()
			body := encode(t, target(Anthropic, "", "m"), req)
			scripted.New().Handler().ServeHTTP(w, httptest.NewRequest("POST", "/v1/messages", bytes.NewReader(body)))
			if w.Code != http.StatusOK {
				t.Fatalf("%s\n%s", w.Body, body)
			}
			for _, api := range []API{Anthropic, Responses, Chat} {
				body := strings.ReplaceAll(string(encode(t, target(api, "", "m"), req)), `,"cache_control":`+cacheMark, "")
				if !strings.HasPrefix(body, previous[api]) {
					t.Fatalf("the prefix changed:\n%s\n%s", previous[api], body)
				}
				// The last message may yet be joined by more from the user.
				previous[api] = body[:strings.LastIndex(body, `"role"`)]
			}
			if after, _ := json.Marshal(req); !reflect.DeepEqual(before, after) {
				t.Fatal("the request was changed")
			}
		}
	})
}

func TestSettledMessagesGetCacheMarksWithinTheLimitOfFour(t *testing.T) {
	req := &model.Request{System: "Be brief.", Messages: []model.Message{hi}}
	for i := range 6 {
		id := fmt.Sprint("c", i)
		cleared := result(id, "cleared")
		cleared.Settled = i < 3
		req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Blocks: []model.Block{{Type: model.CallBlock, ID: id, Name: "t"}}}, cleared)
	}
	for _, api := range []API{Anthropic, Chat} {
		body := string(encode(t, target(api, "", "claude-opus-5"), req))
		early, _, _ := strings.Cut(body[strings.Index(body, `"c0"`):], `"c2"`)
		if strings.Count(body, "cache_control") != 4 || strings.Count(early, "cache_control") != 2 {
			t.Errorf("%s: %s", api, body)
		}
	}
}
