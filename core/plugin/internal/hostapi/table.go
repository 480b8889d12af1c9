package hostapi

import (
	"encoding/json"
	"slices"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/pure"
)

// ToolReplyType is the type of a [ToolReply], in the notation of [abi.Param].
const ToolReplyType = "{text: string, structured: any, is_error: boolean}"

// Table implements [instance.API].
func (f *Funcs) Table() bind.Table {
	return slices.Concat(
		f.basicTable(), bind.Table{Now()}, pure.Table(), f.storeTable(), f.hookTable(), f.agentTable(), f.sessionTable(), f.outsideTable(),
		bind.Table{SelectEntry("ui", f.Select)}, f.QuestionTable("ui"), f.BarTable("ui"), f.displayTable(),
	)
}

func (f *Funcs) basicTable() bind.Table {
	return bind.Table{
		bind.Proc4(abi.Function{
			Name: "register_tool", Replayable: true,
			Doc: "Adds a tool. With no schema it takes any object. While a read_only tool runs, its writes are refused.",
		}, bind.String("name"), bind.String("description"), bind.Fun("handler", "fun(args: table): any"),
			bind.Arg[toolOptions]("options", "{schema?: table, read_only?: boolean}").Opt(), f.registerTool),
		bind.Proc4(abi.Function{
			Name: "register_command", Replayable: true,
			Doc: "Adds /name. The handler gets the text after the name. It returns Markdown for the user, or {text}, " +
				"{prompt} to start a turn, {draft} to fill the editor, or {error}.",
		}, bind.String("name"), bind.String("description"), bind.Fun("handler", "fun(text: string): any"),
			bind.Arg[commandOptions]("options", "{hint?: string, aliases?: string[]}").Opt(), f.registerCommand),
		bind.Proc1(abi.Function{
			Name: "log",
			Doc: "Adds one value to the log, a table as JSON. print adds several. " +
				"Each line is the event core.plugin.log, which /notifications lists.",
		}, bind.Any("message"), f.log),
		bind.Func1(abi.Function{
			Name: "settings.get", Result: "any", Replayable: true,
			Doc: "Returns a setting that the manifest declares: the user's value, or else the default. " +
				"For a secret it returns a placeholder, which fetch replaces.",
		}, bind.String("name"), f.setting),
	}
}

// Now returns the function that tells the time.
func Now() bind.Entry {
	return bind.Func0(abi.Function{Name: "now_ms", Result: "integer", Local: true, Doc: "Returns Unix time in milliseconds."}, now)
}

func (f *Funcs) storeTable() bind.Table {
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "kv_get", Capability: "kv", Result: "bytes?",
			Doc: "Returns a stored value, or nil. The store is durable, and private to this plugin in this project.",
		}, bind.String("key"), f.kvGet),
		bind.Proc2(abi.Function{
			Name: "kv_set", Capability: "kv",
			Doc: "Stores a value.",
		}, bind.String("key"), bind.Bytes("value"), f.kvSet),
		bind.Proc1(abi.Function{
			Name: "kv_delete", Capability: "kv",
			Doc: "Removes a value.",
		}, bind.String("key"), f.kvDelete),
		bind.Func1(abi.Function{
			Name: "kv_list", Capability: "kv", Result: "string[]",
			Doc: "Returns the keys that start with prefix, sorted.",
		}, bind.String("prefix").Opt(), f.kvList),
	}
}

func (f *Funcs) hookTable() bind.Table {
	return bind.Table{
		bind.Proc2(abi.Function{
			Name: "on_event", Capability: "hooks", Replayable: true,
			Doc: "Calls the handler after each event of that kind. A kind may end in *.",
		}, bind.String("kind"), bind.Fun("handler", "fun(event: {kind: string, source: string, intent: string, data: table})"), f.onEvent),
		bind.Proc2(abi.Function{
			Name: "on_cron", Capability: "hooks", Replayable: true,
			Doc: "Calls the handler on a schedule, in a long-lived host: a cron line of five or six fields, or a period such as 5m.",
		}, bind.String("schedule"), bind.Fun("handler", "fun()"), f.onCron),
		bind.Func2(abi.Function{
			Name: "set_timeout", Capability: "hooks", Result: "integer",
			Doc: "Calls the handler once, after so many milliseconds, in the same session. It returns the timer's ID. " +
				"A timer does not keep kcode running, and ends when the plugin is loaded again.",
		}, bind.Int("ms"), bind.Fun("handler", "fun()"), f.setTimeout),
		bind.Func1(abi.Function{
			Name: "clear_timeout", Capability: "hooks", Result: "boolean",
			Doc: "Cancels a timer, and says whether it had yet to run.",
		}, bind.Int("id"), f.clearTimeout),
		bind.Proc2(abi.Function{
			Name: "intercept", Capability: "hooks", Replayable: true, EveryTurn: true,
			Doc: "Takes part in a decision. The handler returns nil, {veto = reason} or {rewrite = payload}.",
		}, bind.String("point"), bind.Fun("handler", "fun(payload: table): table?"), f.intercept),
		bind.Proc1(abi.Function{
			Name: "on_input", Capability: "input-transform", Replayable: true, EveryTurn: true,
			Doc: "Sees each prompt first. The handler returns nil, new text, {text} or {veto = reason}.",
		}, bind.Fun("handler", "fun(input: {text: string, source: string, intent: string}): any"), f.onInput),
		bind.Proc1(abi.Function{
			Name: "on_tool", Capability: "tool-gate", Replayable: true,
			Doc: "Sees each tool call before the permission engine. The handler returns nil, {veto = reason}, " +
				"{ask = reason} to have the user asked in every mode, or {args} to change them.",
		}, bind.Fun("handler", "fun(call: {tool: string, args: table, caller: string}): table?"), f.onTool),
	}
}

func (f *Funcs) agentTable() bind.Table {
	return bind.Table{
		bind.Proc2(abi.Function{
			Name: "notify", Capability: "notify",
			Doc: "Shows the user a notification.",
		}, bind.String("title"), bind.String("body").Opt(), f.notify),
		bind.Proc1(abi.Function{
			Name: "inject", Capability: "inject",
			Doc: "Gives the agent a note, and wakes it if it is idle.",
		}, bind.String("text"), f.Inject),
		bind.Func2(abi.Function{
			Name: "run_tool", Capability: "run-tool", Result: ToolReplyType, Waits: true,
			Doc: "Calls a tool through gates and permissions, with this plugin as the caller.",
		}, bind.String("name"), bind.Raw("args", "table").Opt(), f.runTool),
		bind.Func1(abi.Function{
			Name: "spawn_subagent", Capability: "spawn-subagent", Result: "{name: string}", Waits: true,
			Doc: "Starts a subagent and returns at once. Its end is the event core.subagent.finished.",
		}, bind.Arg[subagentSpec]("spec", "{prompt: string, kind?: string, name?: string}"), f.spawnSubagent),
	}
}

func (f *Funcs) sessionTable() bind.Table {
	return bind.Table{
		bind.Func0(abi.Function{
			Name: "session.status", Capability: "session.status",
			Result: "{id: string, parent?: string, model: string, effort: string, mode: string, busy: boolean, " +
				"context_tokens: integer, context_window: integer, input_tokens: integer, output_tokens: integer, " +
				"cache_read_tokens: integer, cache_write_tokens: integer, cost_usd: number}?",
			Doc: "Describes the session, or returns nil if none is open. " +
				"The tokens and the cost are all that it has spent, its subagents included.",
		}, f.sessionStatus),
		bind.Func1(abi.Function{
			Name: "session.messages", Capability: "session.read",
			Result: "{id: string, role: string, text: string, calls: {tool: string, args: table}[]}[]",
			Doc:    "Returns the conversation, oldest first, or only its last so many messages.",
		}, bind.Int("last").Opt(), f.sessionMessages),
		bind.Func2(abi.Function{
			Name: "model.ask", Capability: "model", Result: "string", Waits: true,
			Doc: "Puts one question to the session's model, outside the conversation and with no tools, and returns the answer. " +
				"The cost is the session's. Another model is used only if it is of the same provider.",
		}, bind.String("prompt"), bind.Arg[askOptions]("options", "{system?: string, model?: string}").Opt(), f.askModel),
	}
}

func (f *Funcs) outsideTable() bind.Table {
	const fetchOptionsType = "{method?: string, headers?: table<string, string>, body?: bytes, auth?: {user: string, password: string}, " +
		"sign?: {key: string, header: string, prefix?: string, message?: string, algorithm?: string, encoding?: string}}"
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "fs_read", Capability: "fs.read", Result: "bytes?",
			Doc: "Returns a file of the project, or nil if it is missing or outside the granted globs. " +
				"A secret file such as .env needs a glob that names it.",
		}, bind.String("path"), f.fsRead),
		bind.Func1(abi.Function{
			Name: "fs_list", Capability: "fs.read", Result: "{path: string, is_dir: boolean}[]",
			Doc: "Lists, at any depth, what the granted globs match under a path prefix.",
		}, bind.String("prefix").Opt(), f.fsList),
		bind.Proc2(abi.Function{
			Name: "fs_write", Capability: "fs.write",
			Doc: "Writes a file inside the granted globs, and makes its folders. Undo takes it back with the rest of the turn.",
		}, bind.String("path"), bind.Bytes("content"), f.fsWrite),
		bind.Func2(abi.Function{
			Name: "fetch", Capability: "net.http", Result: "{status: integer, body: bytes, headers: table<string, string>}", Waits: true,
			Doc: "Makes an HTTP request to a granted host, GET by default. Each redirect is checked again. " +
				"Header names come back in lower case. auth is basic authentication. sign sets a header to its prefix and then " +
				"the HMAC of its message, by default sha256 of the body in hex. A secret setting may stand in a header, in auth or as sign's key.",
		}, bind.String("url"), bind.Arg[FetchOptions]("options", fetchOptionsType).Opt(), f.fetch),
	}
}

// SelectEntry returns ui.select, bound to run.
func SelectEntry(capability string, run func(bind.Call, string, []json.RawMessage) (json.RawMessage, error)) bind.Entry {
	return bind.Func2(abi.Function{
		Name: "ui.select", Capability: capability, Result: "any", Waits: true,
		Doc: "Opens a picker, and returns the item's value or label, or nil.",
	}, bind.String("title"), bind.Arg[[]json.RawMessage]("items", "(string|{label: string, value?: any, detail?: string})[]"), run)
}

// QuestionTable returns the dialogs other than the picker, as functions that need the capability.
func (f *Funcs) QuestionTable(capability string) bind.Table {
	return bind.Table{
		bind.Func2(abi.Function{
			Name: "ui.confirm", Capability: capability, Result: "boolean", Waits: true,
			Doc: "Asks yes or no.",
		}, bind.String("title"), bind.String("message").Opt(), f.confirm),
		bind.Func2(abi.Function{
			Name: "ui.input", Capability: capability, Result: "string?", Waits: true,
			Doc: "Asks for one line.",
		}, bind.String("title"), bind.String("placeholder").Opt(), f.askLine),
		bind.Func2(abi.Function{
			Name: "ui.editor", Capability: capability, Result: "string?", Waits: true,
			Doc: "Asks for many lines, starting from text.",
		}, bind.String("title"), bind.String("text").Opt(), f.askText),
	}
}

func (f *Funcs) displayTable() bind.Table {
	return bind.Table{
		bind.Proc1(abi.Function{
			Name: "ui.status", Capability: "ui",
			Doc: "Sets this plugin's item in the status line. nil clears it.",
		}, bind.String("text").Opt(), f.status),
		bind.Proc2(abi.Function{
			Name: "ui.set_widget", Capability: "ui", Replayable: true,
			Doc: "Adds an item to the status line that is computed each time it is drawn. nil removes it.",
		}, bind.String("key"), bind.Fun("render", "fun(width: integer): string?").Opt(), f.SetWidget),
		bind.Proc2(abi.Function{
			Name: "ui.add_entry", Capability: "ui",
			Doc: "Adds a block to the transcript, which is stored with the session and which the model does not see. " +
				"Its kind starts with the plugin's name and a colon.",
		}, bind.String("kind"), bind.Raw("data", "table").Opt(), f.addEntry),
		bind.Proc2(abi.Function{
			Name: "ui.set_renderer", Capability: "ui", Replayable: true,
			Doc: "Draws the transcript's blocks of a kind with the lines that render returns. nil removes it. " +
				"A kind that is not the plugin's own, such as assistant, also needs session.read.",
		}, bind.String("kind"), bind.Fun("render", "fun(block: table): any").Opt(), f.setOwnRenderer),
		bind.Proc2(abi.Function{
			Name: "ui.set_completer", Capability: "ui", Replayable: true,
			Doc: "Proposes completions for a word of the prompt that starts with trigger, such as #. nil removes it. complete returns " +
				"a list of strings or of {value, label, detail}. " +
				"A trigger that starts with none of #:%+&^= needs input-transform, as do text and cursor.",
		}, bind.String("trigger"),
			bind.Fun("complete", "fun(draft: {word: string, text?: string, cursor?: integer}): any").Opt(), f.setTriggeredCompleter),
		bind.Proc3(abi.Function{
			Name: "register_keybinding", Capability: "ui", Replayable: true,
			Doc: "Runs the handler on a chord such as ctrl+alt+k. Its result is read like a command's. " +
				"A key with no ctrl, alt or super, other than f1 to f24, also needs input-transform.",
		}, bind.String("chord"), bind.Fun("handler", "fun(): any"), bind.String("description").Opt(), f.registerKey),
	}
}

// BarTable returns the functions that replace the top and the bottom bar, as ones that need the capability.
func (f *Funcs) BarTable(capability string) bind.Table {
	render := bind.Fun("render", "fun(width: integer): any").Opt()
	return bind.Table{
		bind.Proc1(abi.Function{
			Name: "ui.set_header", Capability: capability, Replayable: true,
			Doc: "Replaces the top bar with the lines that render returns. nil restores it.",
		}, render, f.setHeader),
		bind.Proc1(abi.Function{
			Name: "ui.set_footer", Capability: capability, Replayable: true,
			Doc: "Replaces the bottom bar with the lines that render returns. nil restores it.",
		}, render, f.setFooter),
	}
}
