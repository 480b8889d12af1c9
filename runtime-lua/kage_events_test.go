package lua_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/model/scripted"
	"kcode.invalid/kcode.git/core/tool"
)

const reporter = `
	local message
	local function report(name, ...)
		local fields = {...}
		kage.on(name, function(e)
			if name == "message_start" then message = e.id elseif name:find("message_") then assert(e.id == message) end
			local line = name
			for _, field in ipairs(fields) do line = line .. " " .. kage.json.encode(e[field]) end
			print(line)
		end)
	end
	report("before_agent_start", "first_user_message"); report("agent_start"); report("agent_end", "ok")
	report("turn_start", "index"); report("turn_end", "index", "had_tool_calls"); report("should_stop_after_turn", "index")
	report("transform_context"); report("before_provider_request", "model"); report("after_provider_response")
	report("message_start"); report("message_update", "delta"); report("message_end", "usage")
	report("tool_call", "name", "input"); report("tool_result", "is_error"); report("thinking_level_select", "next")`

func TestKageEventsComeInOrder(t *testing.T) {
	a := start(t, reporter, `"input-transform"`)
	call, say := scripted.Call("fs_read", `{"path":"README.md"}`), scripted.Say("hi")
	call.Usage, say.Usage = model.Usage{Input: 1, Output: 2, CacheRead: 3, CacheWrite: 4}, model.Usage{Input: 5, Output: 6}
	a.submit("read it", call, say)
	a.equal(a.events(event.PluginLog), `before_agent_start "read it"
agent_start
turn_start 0
transform_context
before_provider_request "scripted/model"
message_start
tool_call "fs_read" {"path":"README.md"}
message_end {"cache_read":3,"cache_write":4,"input":1,"output":2}
after_provider_response
turn_end 0 true
should_stop_after_turn 0
tool_result false
turn_start 1
transform_context
before_provider_request "scripted/model"
message_start
message_update "hi"
message_end {"cache_read":0,"cache_write":0,"input":5,"output":6}
after_provider_response
turn_end 1 false
should_stop_after_turn 1
agent_end true`)

	a.submit("again", scripted.Fail(errors.New("down")))
	a.contains(a.events(event.PluginLog), "agent_start\nturn_start 0\ntransform_context\nbefore_provider_request \"scripted/model\"\nmessage_start\nagent_end false")

	child, err := a.host.NewSession(&core.SessionOptions{Parent: a.session})
	must(t, err)
	_, err = child.Prompt(t.Context(), core.Input{Text: "help"})
	must(t, errors.Join(err, a.session.SetEffort("high"), a.host.Wait(t.Context())))
	a.equal(a.events(event.PluginLog), "transform_context\nbefore_provider_request \"scripted/model\"\nthinking_level_select \"high\"")
	a.equal(a.events(event.Warning), "")
}

func TestKageHandlersFailAloneAndCanLeave(t *testing.T) {
	a := start(t, `
		kage.on("turn_end", function() error("boom") end)
		local off; off = kage.on("turn_end", function() print("once"); off(); off() end)
		kage.on("message_update", print)()
		kage.on("turn_ned", print)
		kage.on("should_stop_after_turn", function(turn) return turn.had_tool_calls end)`, "")
	a.submit("one")
	a.submit("two", scripted.Call("fs_read", `{"path":"README.md"}`))
	a.equal(a.events(event.PluginLog), "once")
	a.equal(fmt.Sprint(len(a.model.Requests())), "2")
	warnings := a.events(event.Warning)
	a.contains(warnings, `plugin "p": its handler for turn_end failed: p.lua:2: boom`)
	a.contains(warnings, `never raises the event "turn_ned" (did you mean "turn_end"?)`)
}

const transforms = `
	kage.on("transform_context", function(messages)
		messages[1].content[1].text = "discarded, as nothing is returned"
	end)
	kage.on("transform_context", function(messages)
		local last = messages[#messages].content[1]
		if last.text == "break" then table.remove(messages, 2) elseif last.type == "text" then last.text = last.text .. "!" end
		return messages
	end)
	kage.on("before_provider_request", function(request) request.system = "rules"; return request end)
	kage.on("before_provider_request", function(request) error("skipped") end)
	kage.on("before_provider_request", function(request) request.system = request.system .. " and more"; return request end)
	kage.on("compact_prepare", function(plan) plan.summary = "in short"; return plan end)`

func TestKageTransformsChain(t *testing.T) {
	a, plain := start(t, transforms, `"input-transform"`), start(t, transforms, "")
	for _, each := range []*agent{a, plain} {
		each.submit("one", scripted.Call("todo", `{"items":[]}`))
		each.submit("two")
	}
	a.equal(a.lastRequest(), strings.Replace(plain.lastRequest(), "one", "one!", 1)+"!")
	got, untouched := a.model.Requests()[2], plain.model.Requests()[2]
	a.equal(got.System, "rules and more")
	a.equal(string(got.Messages[1].Calls()[0].Args), `{"items":[]}`)
	a.equal(fmt.Sprint(len(got.Tools), got.MaxTokens), fmt.Sprint(len(untouched.Tools), untouched.MaxTokens))
	a.equal(a.session.Entries()[1].Message.Text(), "one")
	a.contains(plain.events(event.Warning), `transform_context needs the capability "input-transform"; to grant it, put p = ["input-transform"] under [plugins.capabilities]`)

	a.contains(a.submit("break"), "error: p: transform_context returned a malformed conversation")
	must(t, a.session.Compact(t.Context(), ""))
	a.submit("three")
	a.contains(a.lastRequest(), "in short")
}

func TestWhatIsKeptFromTheModelStaysOutOfASummary(t *testing.T) {
	const redact = `local function redact(messages)
		for _, m in ipairs(messages) do
			local holder = m.content and m.content[1] or m
			holder.text = holder.text:gsub("hunter2", "***")
		end
		return messages
	end
	`
	const manifest = "name = 'q'\nversion = '1.0.0'\nkind = 'Lua'\ncapabilities = {hooks = true, input-transform = true}"
	for _, a := range []*agent{
		start(t, redact+`kage.on("transform_context", redact)`, `"input-transform"`),
		start(t, redact+`kage.on("before_provider_request", function(r) redact(r.messages); return r end)`, `"input-transform"`),
		start(t, "", "", "plugins/q/plugin.toml", manifest,
			"plugins/q/main.lua", redact+`kcode.intercept("core.provider.request", function(r) redact(r.messages); return {rewrite = r} end)`),
	} {
		a.submit("my password is hunter2", scripted.Say("noted"))
		a.model.Add(scripted.Say("summary"))
		must(t, a.session.Compact(t.Context(), ""))
		a.contains(a.lastRequest(), "<transcript>\n[user] my password is ***\n")
		a.equal(a.events(event.Warning), "")
	}
}

func TestKageTemperatureIsNotDroppedInSilence(t *testing.T) {
	a := start(t, `kage.on("before_provider_request", function(r) r.temperature = 0.5; return r end)`, `"input-transform"`)
	a.equal(a.submit("hi"), "")
	a.contains(a.events(event.Warning), "temperature and thinking have no effect")
}

func TestKageSessions(t *testing.T) {
	a := start(t, `kage.request_capabilities{"session_write"}
		kage.on("turn_end", function() local entries = kage.session.entries(); print(entries[#entries].role, entries[#entries].text) end)
		kage.on("tool_call", function() kage.session.fork_to(kage.session.entries()[3].id) end)`+commands(
		"list", `local kinds = {}; for i, e in ipairs(kage.session.entries()) do kinds[i] = e.role or e.kind end; return table.concat(kinds, " ")`,
		"card", `kage.session.append_entry(raw, {title = "t"})`,
		"fork", `local entries = kage.session.entries(); kage.session.fork_to(entries[1].id); kage.session.fork_to(entries[tonumber(raw)].id:lower())`,
		"lost", `kage.session.fork_to("nope")`,
		"usage", `local usage = kage.context_usage(); return usage and usage.input_tokens .. " " .. usage.model .. " " .. #kage.config().system_prompt:sub(1, 1)`,
		"send", `kage.send_message(raw, {trigger_turn = raw == "now"})`,
		"shrink", `kage.compact("keep the names")`,
	), `"session_write", "input-transform"`)
	a.equal(a.submit("/list")+a.submit("/usage"), "")
	reply := scripted.Say("first")
	reply.Usage = model.Usage{Input: 10, CacheRead: 5, Output: 1}
	a.submit("one", reply)
	a.equal(a.events(event.PluginLog), "assistant\tfirst")
	a.equal(a.submit("/usage"), "15 scripted/model 1")
	a.submit("/card p:card")
	a.contains(a.submit("/card core.checkpoint"), `not start with "core."`)
	a.submit("two")
	a.equal(a.submit("/list"), "header user assistant custom user assistant")
	a.submit("/fork 4")
	a.equal(a.submit("/list"), "header user assistant custom")
	a.equal(a.submit("/lost"), "")
	a.contains(a.events(event.Warning), `no entry "nope"`)

	a.submit("three", scripted.Call("todo", `{"items":[]}`))
	a.equal(a.submit("/list"), "header user assistant")

	before := len(a.model.Requests())
	a.submit("/send later")
	a.equal(fmt.Sprint(len(a.model.Requests())-before), "0")
	a.submit("four")
	a.contains(a.lastRequest(), "four\n\nA note from plugin:p:\nlater")
	a.submit("/send now")
	a.contains(a.lastRequest(), "A note from plugin:p:\nnow")
	a.submit("/shrink")
	a.contains(a.lastRequest(), "keep the names")
	a.contains(a.submit("/list"), "compaction")
}

func TestKageHearsProgressAndAChangeOfModel(t *testing.T) {
	a := start(t, `
		local id
		kage.on("tool_call", function(call) id = call.id end)
		kage.on("tool_update", function(update) print(update.id == id, update.content) end)
		kage.on("tool_result", function(result) print(result.id == id, result.text) end)
		kage.on("model_select", function(change) print(change.prev, change.next, change.source) end)`, "")
	a.host.Mount(&core.Extension{Name: "slow", Tools: []tool.Tool{{Name: "slow", ReadOnly: true, Run: func(_ context.Context, call tool.Call) (tool.Result, error) {
		call.Progress("half")
		return tool.Result{Text: "whole"}, nil
	}}}})
	a.submit("go", scripted.Call("slow", "{}"))
	a.equal(a.events(event.PluginLog), "true\thalf\ntrue\twhole")

	// It hears of no call but the model's, as it was not told of any other's start.
	a.call("slow", "{}")
	must(t, errors.Join(a.session.SetModel("scripted/other"), a.session.SetEffort("low"), a.host.Wait(t.Context())))
	a.equal(a.events(event.PluginLog), "scripted/model\tscripted/other\tset")
}

func TestAReadOnlyKageToolCannotSteerTheConversation(t *testing.T) {
	a := start(t, `kage.register_tool{name = "peek", description = "d", execute = function()
		return select(2, pcall(kage.compact)) .. select(2, pcall(kage.send_message, "x", {trigger_turn = false}))
	end}`, `"input-transform"`)
	a.equal(fmt.Sprint(strings.Count(a.call("peek", "{}").Text, "a read-only tool cannot do that")), "2")
}
