package hostapi_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/plugin/internal/fake"
)

func TestASessionIsHeardToOpenExactlyOnce(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/p", "[capabilities]\nhooks = true", fake.Line("on_event", event.SessionOpened, fake.Line("log", "$ARG")))
	s.Must(s.Open())
	first := s.Session()
	closed, err := s.Host.NewSession(nil)
	s.Must(err)
	s.Must(closed.Close())
	s.Plugin("~/plugins/late", "[capabilities]\nhooks = true", fake.Line("on_event", "core.session.*", fake.Line("log", "$ARG")))
	s.Must(s.Host.Reload(t.Context()))
	s.Must(s.Host.Reload(t.Context()))
	s.Is(strings.Count(s.Logs(), first.ID()), 2)
	s.Is(strings.Count(s.Logs(), closed.ID()), 1)
}

func TestReadingTheSession(t *testing.T) {
	s := fake.NewSite(t).With("\"session.status\" = true\n\"session.read\" = true", "")
	s.Is(s.Do("session.status")+s.Do("session.messages"), "nil[]")
	reply := scripted.Say("second")
	reply.Usage = model.Usage{Input: 10, Output: 2, Cost: 0.5}
	s.Must(s.Prompt("private words", scripted.Call("fs_read", `{"path":"README"}`), reply))
	status := s.Do("session.status")
	s.Has(status, s.Session().ID(), `"model":"a/b"`, `"mode":"bypass"`, `"cost_usd":0.5`)
	s.Is(strings.Contains(status, "private"), false)
	s.Has(s.Do("session.messages"), `"role":"user","text":"private words"`, `"calls":[{"tool":"fs_read","args":{"path":"README"}}]`)
	last := s.Do("session.messages", 1)
	s.Has(last, "second")
	s.Is(strings.Count(last, `"role"`), 1)
}

func TestAQuestionToTheModelIsChargedAndPassesTheHooks(t *testing.T) {
	s := fake.NewSite(t)
	s.Plugin("~/plugins/mask", "[capabilities]\n"+rewriting, fake.Line("intercept", pointRequest, fake.Line("log", "$ARG")+
		`return {"rewrite":{"messages":[{"index":1,"text":"masked"}]}}`))
	s.With("model = true\nhooks = true", "")
	s.Has(s.Do("model.ask", "early"), "no session is open")
	session := s.Session()
	answer := scripted.Say("an answer")
	answer.Usage = model.Usage{Input: 5, Cost: 0.25}
	s.Model.Add(answer, scripted.Say("again"))
	s.Is(s.Do("model.ask", "a question", fake.Obj{"system": "be brief", "model": "a/small"}), `"an answer"`)
	req := s.LastRequest()
	s.Is([]any{req.Model, req.System, req.Messages[0].Text(), len(req.Tools)}, "[a/small be brief masked 0]")
	s.Is(session.Status().Usage.Cost, 0.25)
	s.Has(s.Logs(), `"aside":true`)
	s.Has(s.Do("model.ask", " "), "must have some text")

	s.Do("intercept", pointRequest, fake.Line("model.ask", "nested"))
	s.Is(s.Do("model.ask", "outer"), `"again"`)
	s.Has(s.Warnings(), "cannot make another")
}

func TestTimers(t *testing.T) {
	s := fake.NewSite(t).With("hooks = true", fake.Line("set_timeout", 0, fake.Line("log", "from the top level")))
	s.Until("the first timer", func() bool { return s.Logs() == "from the top level" })
	cancelled := s.Do("set_timeout", 60_000, fake.Line("log", "cancelled"))
	s.Is(s.Do("clear_timeout", json.RawMessage(cancelled))+s.Do("clear_timeout", json.RawMessage(cancelled)), "truefalse")
	s.Do("set_timeout", 1, fake.Line("log", "due"))
	s.Until("the second timer", func() bool { return s.Logs() == "from the top level\ndue" })

	s.Has(s.Do("set_timeout", -1, "echo"), "must be from 0")
	s.Has(s.Eval(strings.Repeat(fake.Line("set_timeout", 60_000, "echo"), 101)).Text, "100 timers waiting at most")
	s.Must(s.Host.Wait(t.Context())) // none of them holds the host
}

func TestADisplayNeedsAGrantForWhatItWouldBeShown(t *testing.T) {
	s := fake.NewSite(t).With("ui = true", fake.Line("ui.set_renderer", "p:card", "echo")+fake.Line("ui.set_completer", "#", fake.Line("log", "$ARG")+`return ["one"]`))
	s.Has(s.Do("ui.set_renderer", "assistant", "echo"), `needs the capability "session.read"`)
	s.Has(s.Do("ui.set_renderer", "other:card", "echo"), `needs the capability "session.read"`)
	s.Has(s.Do("ui.add_entry", "other:card"), `as in "p:note"`)
	for _, trigger := range []string{"", "a", `"`, "/"} {
		s.Has(s.Do("ui.set_completer", trigger, "echo"), `needs the capability "input-transform"`)
	}
	complete := s.Extension("p").Display.Complete
	s.Is(fmt.Sprint(complete(t.Context(), "private words", 7)), "[] <nil>")
	s.Is(fmt.Sprint(complete(t.Context(), "private #o", 10)), "[{one one  8 10}] <nil>")
	s.Is(s.Logs(), `{"word":"#o"}`)

	s = fake.NewSite(t).With("ui = true\n\"session.read\" = true\n\"input-transform\" = true",
		fake.Line("ui.set_renderer", "assistant", "echo")+fake.Line("ui.set_completer", "", fake.Line("log", "$ARG")))
	_, err := s.Extension("p").Display.Complete(t.Context(), "a b", 3)
	s.Must(err)
	s.Is(s.Logs(), `{"cursor":3,"text":"a b","word":"b"}`)
}
