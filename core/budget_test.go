package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

// mountServer adds tools that answer with their own name and arguments.
func mountServer(r *hosttest.Fixture, name string, count int, schema string) {
	ext := &core.Extension{Name: "mcp:" + name}
	for i := range count {
		ext.Tools = append(ext.Tools, tool.Tool{
			Name: fmt.Sprintf("%s.t%d", name, i), Schema: json.RawMessage(schema),
			Description: fmt.Sprintf("Handles topic%dx. %s", i, strings.Repeat("More words. ", 40)),
			Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
				return tool.Result{Text: "ran " + call.Name + string(call.Args)}, nil
			},
		})
	}
	r.Mount(ext)
}

func offeredNames(req model.Request) string {
	var names []string
	for _, spec := range req.Tools {
		names = append(names, spec.Name)
	}
	return strings.Join(names, " ") + " "
}

const idSchema = `{"type":"object","properties":{"id":{"type":"integer"}}}`

func TestASmallSetOfToolsIsOfferedWhole(t *testing.T) {
	r := hosttest.New(t, scripted.Say("ok"))
	mountServer(r, "small", 20, idSchema)
	r.Say("hello")
	r.Has(offeredNames(r.Last()), "small__t0 ", "small__t19 ", "!search_tools", "!call_tool")
}

func TestAServersToolAnswersToClaudeCodesName(t *testing.T) {
	r := hosttest.New(t,
		scripted.Call("mcp__small__t1", `{}`),
		scripted.Call("search_tools", `{"query":"mcp__big__t15"}`),
		scripted.Call("call_tool", `{"name":"mcp__big__t15","arguments":{}}`),
		scripted.Say("ok"))
	mountServer(r, "big", 200, idSchema)
	mountServer(r, "small", 2, idSchema)
	r.Say("hello")
	r.Has(r.Sent(), "ran small.t1", "Tool big.t15 ", "ran big.t15", "!big.t150")
}

func TestALargeSetIsFoundAndCalledWhileThePrefixHolds(t *testing.T) {
	r := hosttest.New(t,
		scripted.Call("search_tools", `{"query":"topic150x"}`),
		scripted.Call("call_tool", `{"name":"big.t150","arguments":{"id":7}}`),
		scripted.Call("call_tool", `{"name":"big.t151","arguments":"{\"id\":\"x\"}"}`),
		scripted.Call("big__t152", `{}`),
		scripted.Call("call_tool", `{"name":"big.t1500"}`),
		scripted.Say("ok"))
	mountServer(r, "big", 200, idSchema)
	mountServer(r, "small", 2, idSchema)
	var gated []string
	var requests []model.Request
	r.Mount(&core.Extension{Name: "watch", Hooks: core.Hooks{
		Gate: func(_ context.Context, call *tool.Call) error {
			gated = append(gated, call.Name)
			return nil
		},
		Request: func(_ context.Context, _ *core.Session, req *model.Request) error {
			requests = append(requests, *req)
			return nil
		},
	}})
	r.Say("hello")
	r.Has(offeredNames(r.Last()), "small__t1 ", "search_tools ", "call_tool ", "!big__")
	r.Has(r.Sent(), "Tool big.t150", idSchema, `ran big.t150{"id":7}`, "invalid arguments for big.t151", "ran big.t152", "unknown tool")
	if want := []string{"search_tools", "big.t150", "big.t152"}; !reflect.DeepEqual(gated, want) {
		t.Errorf("the gate saw %q, want %q", gated, want)
	}
	if last := r.Last(); last.System != requests[0].System || !reflect.DeepEqual(last.Tools, requests[0].Tools) {
		t.Error("the prefix changed during the turn")
	}
}

func TestManySkillsAreFoundBySearching(t *testing.T) {
	r := hosttest.New(t, scripted.Call("search_tools", `{"query":"topic321x"}`), scripted.Call("skill", `{"name":"s321"}`), scripted.Say("ok"))
	ext := &core.Extension{Name: "plugin:many"}
	for i := range 500 {
		ext.Skills = append(ext.Skills, core.Skill{
			Name: fmt.Sprint("s", i), Description: fmt.Sprintf("About topic%dx. %s", i, strings.Repeat("Use it. ", 20)),
			Body: func() (string, error) { return fmt.Sprint("steps of ", i), nil },
		})
	}
	r.Mount(ext)
	r.Say("hello")
	r.Has(r.Last().System, "There are 500", "!topic321x")
	r.Has(offeredNames(r.Last()), "search_tools ", "!call_tool")
	r.Has(r.Sent(), "Skill s321", "steps of 321")
}

func TestAnOddArgumentNameIsReplacedForTheModelAlone(t *testing.T) {
	r := hosttest.New(t, scripted.Call("graph__t0", `{"_filter":"a"}`), scripted.Say("ok"))
	mountServer(r, "graph", 1, `{"type":"object","properties":{"$filter":{"type":"string"}},"required":["$filter"]}`)
	r.Say("hello")
	r.Has(r.Sent(), `ran graph.t0{"$filter":"a"}`)
}

func TestNoToolBreaksASession(t *testing.T) {
	refusal := func(cause error, message string) scripted.Step {
		return scripted.Fail(fmt.Errorf("%w: %s", cause, message))
	}
	for name, c := range map[string]struct {
		refusal scripted.Step
		offered []string
		warning string
	}{
		"named":    {refusal(model.ErrBadRequest, "Invalid schema for function 'shop__t1'"), []string{"shop__t0 ", "!shop__t1 "}, "shop.t1"},
		"too many": {refusal(model.ErrBadRequest, "The tools array may hold at most 8 items"), []string{"!shop__"}, "mcp:shop"},
		"too long": {refusal(model.ErrOverflow, "prompt is too long"), []string{"!shop__"}, "mcp:shop"},
	} {
		t.Run(name, func(t *testing.T) {
			r := hosttest.New(t, c.refusal, scripted.Call("call_tool", `{"name":"shop.t1"}`), scripted.Say("ok"), scripted.Say("again"))
			mountServer(r, "shop", 3, idSchema)
			r.Say("hello")
			r.Say("and now")
			r.Has(offeredNames(r.Last()), c.offered...)
			r.Has(r.Warnings(), c.warning)
			r.Has(r.Sent(), "ran shop.t1")
		})
	}
	r := hosttest.New(t, refusal(model.ErrBadRequest, "tool_use ids must be unique"))
	mountServer(r, "shop", 3, idSchema)
	if _, err := r.Try("hello"); err == nil || r.Warnings() != "" {
		t.Errorf("a refusal that is not about a definition: got %v and the warnings %q", err, r.Warnings())
	}
}
