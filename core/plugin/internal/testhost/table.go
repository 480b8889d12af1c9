package testhost

import (
	"encoding/json"
	"slices"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/layout"
	"kcode.invalid/kcode.git/core/plugin/internal/pure"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

// APIs describes the functions of each dialect of plugins, and last those that their tests have.
func APIs() []abi.API { return append(layout.APIs(), new(suite).Table().Describe(abi.Test)) }

// newTable returns the functions of the test dialect that act on one host.
func (h *Host) newTable() bind.Table {
	return slices.Concat(h.assertTable(), pure.Table(), h.scriptTable(), h.driveTable(), h.lookTable(), h.displayTable())
}

func (h *Host) assertTable() bind.Table {
	return bind.Table{
		bind.Proc2(abi.Function{
			Name: "equal",
			Doc:  "Fails unless the two are equal, at any depth.",
		}, bind.Any("got"), bind.Any("want"), equal),
		bind.Proc2(abi.Function{
			Name: "contains",
			Doc:  "Fails unless the text, or some text inside the table, contains part.",
		}, bind.Any("got"), bind.String("part"), contains),
		bind.Proc1(abi.Function{
			Name: "log",
			Doc:  "Adds a line to the report of a test that fails.",
		}, bind.Any("message"), h.note),
	}
}

func (h *Host) scriptTable() bind.Table {
	const usageType = "{input_tokens?: integer, output_tokens?: integer, cache_read_tokens?: integer, cost_usd?: number}"
	return bind.Table{
		bind.Proc1(abi.Function{
			Name: "settings", Waits: true,
			Doc: "Sets the user's settings for the plugin, and loads it afresh. A required setting that is left out gets a made-up value: " +
				"test-NAME for a secret, https://example.com for a url, and example for a string.",
		}, bind.Arg[map[string]any]("values", "table"), h.configure),
		bind.Proc1(abi.Function{
			Name: "grant", Waits: true,
			Doc: "Grants capabilities to a single-file plugin, and loads it afresh.",
		}, bind.Arg[[]string]("capabilities", "string[]"), h.grant),
		bind.Proc0(abi.Function{
			Name: "restart", Waits: true,
			Doc: "Loads the plugin afresh. Its store and the project's files stay.",
		}, h.restart),
		bind.Proc2(abi.Function{
			Name: "write",
			Doc:  "Writes a file of the project.",
		}, bind.String("path"), bind.Bytes("content"), h.write),
		bind.Proc2(abi.Function{
			Name: "stub_tool",
			Doc:  "Scripts a tool's reply to run_tool. Several replies are used in order, and the last one repeats.",
		}, bind.String("name"), bind.Raw("reply", "string|{text?: string, structured?: any, is_error?: boolean}"), h.stubTool),
		bind.Proc2(abi.Function{
			Name: "stub_fetch",
			Doc:  "Scripts the reply to requests whose URL starts with url, in the same way.",
		}, bind.String("url"), bind.Raw("reply", "string|{status?: integer, body?: bytes, headers?: table<string, string>}"), h.stub("fetch")),
		bind.Proc2(abi.Function{
			Name: "stub_exec",
			Doc:  "Scripts the result of programs whose command line starts with command, in the same way.",
		}, bind.String("command"), bind.Raw("reply", "string|{code?: integer, stdout?: bytes, stderr?: bytes}"), h.stub("exec")),
		bind.Proc2(abi.Function{
			Name: "stub_model",
			Doc:  "Scripts the answer of model.ask to prompts that start with prompt, in the same way.",
		}, bind.String("prompt"), bind.Raw("reply", "string|{error: string}"), h.stub("model")),
		bind.Proc1(abi.Function{
			Name: "stub_usage",
			Doc:  "Sets what each of the model's replies costs from now on.",
		}, bind.Arg[model.Usage]("usage", usageType), h.model.setUsage),
		bind.Proc1(abi.Function{
			Name: "answer",
			Doc:  "Queues the answer to the next dialog or gate's question: an item's label or number, true, or text. nil and false cancel it.",
		}, bind.Any("value").Opt(), h.answer),
	}
}

func (h *Host) driveTable() bind.Table {
	const outputType = "{text: string, prompt?: string, draft?: string, error?: string}"
	args := bind.Raw("args", "table").Opt()
	return bind.Table{
		bind.Func2(abi.Function{
			Name: "call", Result: hostapi.ToolReplyType, Waits: true,
			Doc: "Calls a tool as the model would, through the plugin's gates.",
		}, bind.String("tool"), args, h.call),
		bind.Func1(abi.Function{
			Name: "command", Result: outputType, Waits: true,
			Doc: `Runs a slash command, such as "/note buy milk".`,
		}, bind.String("line"), h.command),
		bind.Func1(abi.Function{
			Name: "key", Result: outputType, Waits: true,
			Doc: "Presses a chord that the plugin has bound.",
		}, bind.String("chord"), h.key),
		bind.Proc2(abi.Function{
			Name: "emit", Waits: true,
			Doc: "Raises an event, and waits for its handlers. One that raises fails the test.",
		}, bind.String("kind"), bind.Arg[event.Fields]("data", "table").Opt(), h.emit),
		bind.Proc1(abi.Function{
			Name: "tick", Waits: true,
			Doc: "Fires the manifest's trigger of that name, or the on_cron handler with that schedule.",
		}, bind.String("name"), h.tick),
		bind.Proc1(abi.Function{
			Name: "advance", Waits: true,
			Doc: "Lets so many milliseconds pass for the plugin's timers, and runs those that fall due. They run at no other time.",
		}, bind.Int("ms"), h.advance),
		bind.Func1(abi.Function{
			Name: "input", Result: "{text: string, veto?: string}", Waits: true,
			Doc: "Passes a prompt through the input transforms.",
		}, bind.String("text"), h.input),
		bind.Func2(abi.Function{
			Name: "gate", Result: "{args: table, veto?: string, ask?: string}", Waits: true,
			Doc: "Passes a call through the gates, and runs nothing.",
		}, bind.String("tool"), args, h.gate),
		bind.Func2(abi.Function{
			Name: "intercept", Result: "{payload: table, veto?: string}", Waits: true,
			Doc: "Passes a payload through the handlers of an intercept point.",
		}, bind.String("point"), bind.Raw("payload", "table").Opt(), h.intercept),
		bind.Func2(abi.Function{
			Name: "prompt", Result: "{text: string, error?: string}", Waits: true,
			Doc: `Runs a whole turn against a scripted model, which gives these replies and then "done".`,
		}, bind.String("text"), bind.Arg[[]json.RawMessage]("replies", "(string|{tool: string, args?: table})[]").Opt(), h.prompt),
	}
}

func (h *Host) lookTable() bind.Table {
	history := func(name, result, doc string) bind.Entry {
		return bind.Func0(abi.Function{Name: name, Result: result, Waits: true, Doc: doc}, h.history(name))
	}
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "read", Result: "bytes?",
			Doc: "Returns a file of the project, or nil.",
		}, bind.String("path"), h.read),
		bind.Func1(abi.Function{
			Name: "kv", Result: "bytes?",
			Doc: "Returns a value of the plugin's store, or nil.",
		}, bind.String("key"), h.kv),
		history("logs", "string[]", "Returns what the plugin has logged."),
		history("warnings", "string[]", "Returns the warnings that the user would have seen."),
		bind.Func0(abi.Function{
			Name: "request", Result: "{model: string, max_tokens: integer, system: string, messages: {role: string, text: string}[]}?",
			Doc: "Returns the last request that reached the model.",
		}, h.lastRequest),
		history("notifications", "{title: string, body: string}[]", "Returns its notifications."),
		history("calls", "{tool: string, args: table}[]", "Returns the calls that reached scripted tools."),
		history("fetches", "{method: string, url: string, headers: table<string, string>, body: string}[]", "Returns its HTTP requests."),
		history("execs", "string[]", "Returns the command lines of the programs that it ran."),
		history("dialogs", "{kind: string, title: string, message: string, items: string[]}[]", "Returns the dialogs that it opened."),
		history("injected", "string[]", "Returns the notes and messages that it gave the agent."),
		bind.Func0(abi.Function{
			Name: "messages", Result: "{role: string, text: string}[]", Waits: true,
			Doc: "Returns the conversation.",
		}, h.messages),
	}
}

func (h *Host) displayTable() bind.Table {
	width := bind.Int("width").Opt()
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "header", Result: "string[]?", Waits: true,
			Doc: "Returns the lines of its top bar without their styles, or nil if it has none. The width is 80 by default.",
		}, width, h.bar(true)),
		bind.Func1(abi.Function{
			Name: "footer", Result: "string[]?", Waits: true,
			Doc: "Returns the lines of its bottom bar, in the same way.",
		}, width, h.bar(false)),
		bind.Func3(abi.Function{
			Name: "render", Result: "string[]", Waits: true,
			Doc: "Returns the lines that it draws for a block of the transcript, in the same way.",
		}, bind.String("kind"), bind.Arg[wire.Map[any]]("block", "table").Opt(), width, h.render),
		bind.Func0(abi.Function{
			Name: "entries", Result: "{kind: string, data: table}[]", Waits: true,
			Doc: "Returns the blocks that it has added to the transcript.",
		}, h.entries),
		bind.Func1(abi.Function{
			Name: "complete", Result: "{value: string, label: string, detail: string}[]", Waits: true,
			Doc: "Returns its completions for a prompt, with the cursor at the end.",
		}, bind.String("draft"), h.complete),
		bind.Func0(abi.Function{
			Name: "status", Result: "string[]", Waits: true,
			Doc: "Returns its items in the status line, the widgets last.",
		}, h.status),
	}
}
