package kage

import (
	"slices"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/pure"
)

// Table implements [instance.API].
func (f *funcs) Table() bind.Table {
	picker := hostapi.SelectEntry("", f.pick)
	picker.Strict = true
	return slices.Concat(
		f.eventTable(), bind.Table{hostapi.Now()}, pure.JSONTable(), f.basicTable(), f.registerTable(), f.outsideTable(),
		f.sessionTable(), bind.Table{picker}, f.shared.QuestionTable(""), f.statusTable(), f.shared.BarTable(""), f.displayTable(),
	)
}

func (f *funcs) eventTable() bind.Table {
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "request_capabilities", Result: "table<string, boolean>", Replayable: true,
			Doc: "Says which of these the user has granted, and attaches their functions. All are false once loading is over.",
		}, bind.Arg[[]string]("names", "string[]"), f.requestCapabilities),
		bind.Func2(abi.Function{
			Name: "on", Result: "fun()", Replayable: true, EveryTurn: true,
			Doc: "Subscribes to an event, and returns a function that unsubscribes.",
		}, bind.String("event"), bind.Fun("handler", "fun(payload: any): any"), f.on),
		bind.Proc1(abi.Function{
			Name: "off",
			Doc:  "Ends a subscription. The functions that the others return call it.",
		}, bind.Int("handle"), f.off),
	}
}

func (f *funcs) basicTable() bind.Table {
	notify := func(name string) bind.Entry {
		return bind.Proc2(abi.Function{Name: name, Doc: "Shows a notification. The level is info, warning or error."},
			bind.String("message"), bind.String("level").Opt(), f.notify)
	}
	return bind.Table{
		notify("notify"),
		notify("ui.notify"),
		bind.Proc2(abi.Function{
			Name: "log",
			Doc:  "Adds a line to the log. The level is trace, debug, info, warn or error.",
		}, bind.String("level"), bind.Any("message"), f.log),
		bind.Func0(abi.Function{
			Name: "config", Result: "{model: string, cwd: string, system_prompt: string}",
			Doc: "Describes the session.",
		}, f.config),
		bind.Func0(abi.Function{
			Name: "plugin_config", Result: "table", Replayable: true,
			Doc: "Returns the user's [plugins.NAME] table.",
		}, f.pluginConfig),
		bind.Func0(abi.Function{
			Name: "context_usage", Result: "{model: string, input_tokens: integer, output_tokens: integer, context_window: integer}?",
			Doc: "Says how full the context is, or nil before the first turn.",
		}, contextUsage),
		bind.Proc1(abi.Function{
			Name: "compact",
			Doc:  "Asks for the conversation to be summarised, between turns.",
		}, bind.String("advice").Opt(), f.compact),
	}
}

func (f *funcs) registerTable() bind.Table {
	tool := bind.Arg[toolSpec]("spec", "{name: string, description: string, schema?: table, risk?: string, execute: fun(input: table): any}")
	command := bind.Arg[commandSpec]("spec",
		"{name: string, description: string, aliases?: string[], args?: table[], handler: fun(raw: string, ctx: nil, parsed: table): any}")
	return bind.Table{
		bind.Proc1(abi.Function{
			Name: "register_tool", Replayable: true,
			Doc: "Adds a tool. It is read-only unless risk is write, network or exec.",
		}, tool, f.registerTool),
		bind.Proc1(abi.Function{
			Name: "override_tool", Replayable: true,
			Doc: "Replaces a built-in tool. Those that edit files or run commands need a trusted project.",
		}, tool, f.overrideTool),
		bind.Proc1(abi.Function{
			Name: "register_command", Replayable: true,
			Doc: "Adds /name.",
		}, command, f.registerCommand),
		bind.Proc1(abi.Function{
			Name: "override_command", Replayable: true,
			Doc: "As register_command. Only some built-in commands can be replaced, such as /undo, /redo and /rewind.",
		}, command, f.registerCommand),
		bind.Func2(abi.Function{
			Name: "register_keybinding", Result: "fun()", Replayable: true,
			Doc: "Runs the handler on a chord. Its result is read like a command's. " +
				"A key with no ctrl, alt or super, other than f1 to f24, needs input-transform.",
		}, bind.Raw("chord", "string|{key: string, description?: string}"), bind.Fun("handler", "fun(): any"), f.registerKey),
	}
}

func (f *funcs) outsideTable() bind.Table {
	return bind.Table{
		bind.Func1(abi.Function{
			Name: "fs.read", Result: "string",
			Doc: "Returns a text file of the project, and raises if it cannot.",
		}, bind.String("path"), f.readText),
		bind.Proc2(abi.Function{
			Name: "fs.write", Capability: "fs_write",
			Doc: "Writes a file of the project, and makes its folders.",
		}, bind.String("path"), bind.Bytes("content"), f.write),
		bind.Func2(abi.Function{
			Name: "http.get", Capability: "net", Waits: true,
			Result: "{status: integer, body: bytes, content_type: string, truncated: boolean}",
			Doc:    "Fetches from a public address.",
		}, bind.String("url"), bind.Arg[getOptions]("options", "{headers?: table<string, string>, max_bytes?: integer}").Opt(), f.get),
		bind.Func1(abi.Function{
			Name: "exec", Capability: "exec", Waits: true, OnRequest: true,
			Result: "{code: integer, stdout: bytes, stderr: bytes, timed_out: boolean, truncated: boolean}",
			Doc:    "Runs a program with no shell, and waits. Deny rules for bash apply.",
		}, bind.Arg[execSpec]("spec", "{cmd: string, args?: string[], cwd?: string, timeout_secs?: number}"), f.exec),
	}
}

func (f *funcs) sessionTable() bind.Table {
	return bind.Table{
		bind.Proc2(abi.Function{
			Name: "send_message", Capability: "input-transform",
			Doc: "Queues a message to the agent.",
		}, bind.String("text"), bind.Arg[messageOptions]("options", "{trigger_turn?: boolean, deliver_as?: string}").Opt(), f.sendMessage),
		bind.Func0(abi.Function{
			Name: "session.entries", Capability: "session_write", OnRequest: true,
			Result: "{id: string, kind: string, ts: string, role?: string, text?: string}[]",
			Doc:    "Lists the conversation's entries, the header first.",
		}, sessionEntries),
		bind.Proc1(abi.Function{
			Name: "session.fork_to", Capability: "session_write", OnRequest: true, Strict: true,
			Doc: "Makes the conversation go on from an entry, between turns.",
		}, bind.String("at").Opt(), f.forkTo),
		bind.Proc2(abi.Function{
			Name: "session.append_entry", Strict: true,
			Doc: "Adds a custom entry, which the user sees and the model does not.",
		}, bind.String("kind"), bind.Any("data").Opt(), f.shared.AppendEntry),
	}
}

func (f *funcs) statusTable() bind.Table {
	return bind.Table{
		bind.Proc2(abi.Function{
			Name: "set_status",
			Doc:  "Sets an item of the status line.",
		}, bind.String("key"), bind.String("text").Opt(), f.shared.SetStatus),
		bind.Proc1(abi.Function{
			Name: "clear_status",
			Doc:  "Removes an item of the status line.",
		}, bind.String("key"), f.clearStatus),
		bind.Proc1(abi.Function{
			Name: "register_widget", Replayable: true,
			Doc: "Adds a computed item to the status line.",
		}, bind.Arg[widgetSpec]("spec", "{key: string, render: fun(width: integer): string?}"), f.registerWidget),
	}
}

func (f *funcs) displayTable() bind.Table {
	const (
		completer = "{name: string, complete: fun(prefix: string, draft: {text: string, cursor: integer}): table[]}"
		onKey     = "fun(key: {code: string, char?: string, ctrl: boolean, alt: boolean, shift: boolean}): boolean?"
	)
	return bind.Table{
		bind.Proc2(abi.Function{
			Name: "register_block_renderer", Replayable: true,
			Doc: "Draws the transcript's blocks of that kind. nil removes it.",
		}, bind.String("kind"), bind.Fun("render", "fun(block: table): any").Opt(), f.shared.SetBlockRenderer),
		bind.Proc1(abi.Function{
			Name: "add_autocomplete_provider", Replayable: true,
			Doc: "Proposes completions for the prompt.",
		}, bind.Arg[completerSpec]("spec", completer), f.addCompleter),
		bind.Func1(abi.Function{
			Name: "on_terminal_input", Capability: "input-transform", Result: "fun()", Replayable: true,
			Doc: "Sees each key first, and returns true to take it.",
		}, bind.Fun("handler", onKey), f.watchKeys),
	}
}
