package plugin

func kageEntries() []entry {
	const notifyDoc = "Shows a notification. The level is info, warning or error."
	return []entry{
		def("", "request_capabilities(names: string[]) -> table<string, boolean>", 0,
			"Says which of these the user has granted, and attaches their functions. All are false once loading is over.").do((*call).requestCapabilities),
		def("", "on(event: string; handler: fun(payload: any): any) -> fun()", remover, "Subscribes to an event, and returns a function that unsubscribes.").do((*call).on),
		def("", "off(handle: integer)", 0, "Ends a subscription. The functions that the others return call it.").do((*call).off),
		def("", "now_ms() -> integer", local, "Returns Unix time in milliseconds.").do((*call).now),
		def("", "json.encode(value: any) -> string", local, "Returns the value as JSON.").do((*call).encodeJSON),
		def("", "json.decode(text: string) -> any", local, "Parses JSON, and raises if it is malformed.").do((*call).decodeJSON),
		def("", "notify(message: string; level?: string)", 0, notifyDoc).do((*call).kageNotify),
		def("", "ui.notify(message: string; level?: string)", 0, notifyDoc).do((*call).kageNotify),
		def("", "log(level: string; message: any)", 0, "Adds a line to the log. The level is trace, debug, info, warn or error.").do((*call).kageLog),
		def("", "config() -> {model: string, cwd: string, system_prompt: string}", 0, "Describes the session.").do((*call).kageConfig),
		def("", "plugin_config() -> table", 0, "Returns the user's [plugins.NAME] table.").do((*call).pluginConfig),
		def("", "context_usage() -> {model: string, input_tokens: integer, output_tokens: integer, context_window: integer}?", 0,
			"Says how full the context is, or nil before the first turn.").do((*call).contextUsage),
		def("", "compact(advice?: string)", 0, "Asks for the conversation to be summarised, between turns.").do((*call).compact),

		def("", "register_tool(spec: {name: string, description: string, schema?: table, risk?: string, execute: fun(input: table): any})", 0,
			"Adds a tool. It is read-only unless risk is write, network or exec.").do((*call).registerKageTool),
		def("", "override_tool(spec: {name: string, description: string, schema?: table, risk?: string, execute: fun(input: table): any})", 0,
			"Replaces a built-in tool. bash, fs_write and fs_edit need a trusted project.").do((*call).overrideTool),
		def("", "register_command(spec: {name: string, description: string, aliases?: string[], args?: table[], handler: fun(raw: string, ctx: nil, parsed: table): any})", 0,
			"Adds /name.").do((*call).registerKageCommand),
		def("", "override_command(spec: {name: string, description: string, aliases?: string[], args?: table[], handler: fun(raw: string, ctx: nil, parsed: table): any})", 0, "As register_command. Of the built-in commands, only /undo, /redo and /rewind can be replaced.").do((*call).registerKageCommand),
		def("", "register_keybinding(chord: string|{key: string, description?: string}; handler: fun(): any) -> fun()", remover,
			"Runs the handler on a chord. Its result is read like a command's. A key with no ctrl, alt or super, other than f1 to f12, needs input-transform.").do((*call).registerKageKey),

		def("", "fs.read(path: string) -> string", 0, "Returns a text file of the project, and raises if it cannot.").do((*call).readText),
		def("fs_write", "fs.write(path: string; content: bytes)", 0, "Writes a file of the project, and makes its folders.").do((*call).writeFile),
		def("net", "http.get(url: string; options?: {headers?: table<string, string>, max_bytes?: integer}) -> {status: integer, body: bytes, content_type: string, truncated: boolean}", waits|binary,
			"Fetches from a public address.").do((*call).get),
		def("exec", "exec(spec: {cmd: string, args?: string[], cwd?: string, timeout_secs?: number}) -> {code: integer, stdout: bytes, stderr: bytes, timed_out: boolean, truncated: boolean}", waits|binary|onRequest,
			"Runs a program with no shell, and waits. Deny rules for bash apply.").do((*call).exec),
		def("input-transform", "send_message(text: string; options?: {trigger_turn?: boolean, deliver_as?: string})", 0, "Queues a message to the agent.").do((*call).sendMessage),

		def("session_write", "session.entries() -> {id: string, kind: string, ts: string, role?: string, text?: string}[]", onRequest, "Lists the conversation's entries, the header first.").do((*call).entries),
		def("session_write", "session.fork_to(at?: string)", onRequest|strict, "Makes the conversation go on from an entry, between turns.").do((*call).forkTo),
		def("", "session.append_entry(kind: string; data?: any)", strict, "Adds a custom entry, which the user sees and the model does not.").do((*call).appendEntry),

		def("", "ui.select(title: string; items: (string|{label: string, value?: any, detail?: string})[]) -> any", waits|strict, "Opens a picker, and returns the item's value or label, or nil.").do((*call).choose),
		def("", "ui.confirm(title: string; message?: string) -> boolean", waits, "Asks yes or no.").do((*call).confirm),
		def("", "ui.input(title: string; placeholder?: string) -> string?", waits, "Asks for one line.").do((*call).askLine),
		def("", "ui.editor(title: string; text?: string) -> string?", waits, "Asks for many lines, starting from text.").do((*call).askText),
		def("", "set_status(key: string; text?: string)", 0, "Sets an item of the status line.").do((*call).setStatus),
		def("", "clear_status(key: string)", 0, "Removes an item of the status line.").do((*call).clearStatus),
		def("", "register_widget(spec: {key: string, render: fun(width: integer): string?})", 0, "Adds a computed item to the status line.").do((*call).registerWidget),
		def("", "ui.set_header(render?: fun(width: integer): any)", 0, "Replaces the top bar with the lines that render returns. nil restores it.").do((*call).setHeader),
		def("", "ui.set_footer(render?: fun(width: integer): any)", 0, "Replaces the bottom bar with the lines that render returns. nil restores it.").do((*call).setFooter),
		def("", "register_block_renderer(kind: string; render?: fun(block: table): any)", 0, "Draws the transcript's blocks of that kind. nil removes it.").do((*call).registerRenderer),
		def("", "add_autocomplete_provider(spec: {name: string, complete: fun(prefix: string, draft: {text: string, cursor: integer}): table[]})", 0, "Proposes completions for the prompt.").do((*call).addCompleter),
		def("input-transform", "on_terminal_input(handler: fun(key: {code: string, char?: string, ctrl: boolean, alt: boolean, shift: boolean}): boolean?) -> fun()", remover,
			"Sees each key first, and returns true to take it.").do((*call).watchKeys),
	}
}
