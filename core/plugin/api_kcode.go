package plugin

func kcodeEntries() []entry {
	return []entry{
		def("", "register_tool(name: string; description: string; handler: fun(args: table): any; options?: {schema?: table, read_only?: boolean})", 0,
			"Adds a tool. With no schema it takes any object. While a read_only tool runs, its writes are refused.").do((*call).registerTool),
		def("", "register_command(name: string; description: string; handler: fun(text: string): any; options?: {hint?: string, aliases?: string[]})", 0,
			"Adds /name. The handler gets the text after the name. It returns Markdown for the user, or {text}, {prompt} to start a turn, {draft} to fill the editor, or {error}.").do((*call).registerCommand),
		def("", "log(message: any)", 0, "Adds one value to the log, a table as JSON. print adds several. Each line is the event core.plugin.log, which /notifications lists.").do((*call).log),
		def("", "settings.get(name: string) -> any", 0, "Returns a setting that the manifest declares: the user's value, or else the default.").do((*call).setting),
		def("", "json.encode(value: any) -> string", local, "Returns the value as JSON.").do((*call).encodeJSON),
		def("", "json.decode(text: string) -> any", local, "Parses JSON, and raises if it is malformed.").do((*call).decodeJSON),
		def("", "now_ms() -> integer", local, "Returns Unix time in milliseconds.").do((*call).now),

		def("kv", "kv_get(key: string) -> bytes?", binary, "Returns a stored value, or nil. The store is durable, and private to this plugin in this project.").do((*call).kvGet),
		def("kv", "kv_set(key: string; value: bytes)", 0, "Stores a value.").do((*call).kvSet),
		def("kv", "kv_delete(key: string)", 0, "Removes a value.").do((*call).kvDelete),
		def("kv", "kv_list(prefix?: string) -> string[]", 0, "Returns the keys that start with prefix, sorted.").do((*call).kvList),

		def("hooks", "on_event(kind: string; handler: fun(event: {kind: string, source: string, intent: string, data: table}))", 0,
			"Calls the handler after each event of that kind. A kind may end in *.").do((*call).onEvent),
		def("hooks", "on_cron(schedule: string; handler: fun())", 0,
			"Calls the handler on a schedule, in a long-lived host: a cron line of five or six fields, or a period such as 5m.").do((*call).onCron),
		def("hooks", "intercept(point: string; handler: fun(payload: table): table?)", 0,
			"Takes part in a decision. The handler returns nil, {veto = reason} or {rewrite = payload}.").do((*call).intercept),
		def("input-transform", "on_input(handler: fun(input: {text: string, source: string, intent: string}): any)", 0,
			"Sees each prompt first. The handler returns nil, new text, {text} or {veto = reason}.").do((*call).onInput),
		def("tool-gate", "on_tool(handler: fun(call: {tool: string, args: table, caller: string}): table?)", 0,
			"Sees each tool call before the permission engine. The handler returns nil, {veto = reason} or {args} to change them.").do((*call).onTool),

		def("notify", "notify(title: string; body?: string)", 0, "Shows the user a notification.").do((*call).notify),
		def("inject", "inject(text: string)", 0, "Gives the agent a note, and wakes it if it is idle.").do((*call).inject),
		def("run-tool", "run_tool(name: string; args?: table) -> {text: string, structured: any, is_error: boolean}", waits,
			"Calls a tool through gates and permissions, with this plugin as the caller.").do((*call).runTool),
		def("spawn-subagent", "spawn_subagent(spec: {prompt: string, kind?: string, name?: string}) -> {name: string}", waits,
			"Starts a subagent and returns at once. Its end is the event core.subagent.finished.").do((*call).spawnSubagent),

		def("fs.read", "fs_read(path: string) -> bytes?", binary, "Returns a file of the project, or nil if it is missing or outside the granted globs.").do((*call).fsRead),
		def("fs.read", "fs_list(prefix?: string) -> {path: string, is_dir: boolean}[]", 0,
			"Lists, at any depth, what the granted globs match under a path prefix.").do((*call).fsList),
		def("fs.write", "fs_write(path: string; content: bytes)", 0, "Writes a file inside the granted globs atomically, and makes its folders.").do((*call).writeFile),
		def("net.http", "fetch(url: string; options?: {method?: string, headers?: table<string, string>, body?: bytes}) -> {status: integer, body: bytes, headers: table<string, string>}", waits|binary,
			"Makes an HTTP request to a granted host, GET by default. Each redirect is checked again. Header names come back in lower case.").do((*call).fetch),

		def("ui", "ui.select(title: string; items: (string|{label: string, value?: any, detail?: string})[]) -> any", waits, "Opens a picker, and returns the item's value or label, or nil.").do((*call).choose),
		def("ui", "ui.confirm(title: string; message?: string) -> boolean", waits, "Asks yes or no.").do((*call).confirm),
		def("ui", "ui.input(title: string; placeholder?: string) -> string?", waits, "Asks for one line.").do((*call).askLine),
		def("ui", "ui.editor(title: string; text?: string) -> string?", waits, "Asks for many lines, starting from text.").do((*call).askText),
		def("ui", "ui.status(text?: string)", 0, "Sets this plugin's item in the status line. nil clears it.").do((*call).status),
		def("ui", "register_keybinding(chord: string; handler: fun(): any; description?: string)", 0,
			"Runs the handler on a chord such as ctrl+alt+k. Its result is read like a command's. A key with no ctrl, alt or super, other than f1 to f12, also needs input-transform.").do((*call).registerKey),
	}
}
