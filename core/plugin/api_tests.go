package plugin

func testEntries() []entry {
	const result = "{text: string, structured: any, is_error: boolean}"
	return []entry{
		def("", "test(name: string; body: fun())", 0, "Adds a test. Each one gets an empty project, an empty store and a fresh copy of the plugin, which loads when it is first needed."),
		def("", "equal(got: any; want: any)", 0, "Fails unless the two are equal, at any depth."),
		def("", "contains(got: any; part: string)", 0, "Fails unless the text, or some text inside the table, contains part."),
		def("", "log(message: any)", 0, "Adds a line to the report of a test that fails."),
		def("", "json.encode(value: any) -> string", local, "Returns the value as JSON."),
		def("", "json.decode(text: string) -> any", local, "Parses JSON."),

		def("", "settings(values: table)", waits, "Sets the user's settings for the plugin, and loads it afresh."),
		def("", "grant(capabilities: string[])", waits, "Grants capabilities to a single-file plugin, and loads it afresh."),
		def("", "restart()", waits, "Loads the plugin afresh. Its store and the project's files stay."),
		def("", "write(path: string; content: bytes)", 0, "Writes a file of the project."),
		def("", "stub_tool(name: string; reply: string|{text?: string, structured?: any, is_error?: boolean})", 0,
			"Scripts a tool's reply to run_tool. Several replies are used in order, and the last one repeats."),
		def("", "stub_fetch(url: string; reply: string|{status?: integer, body?: string, headers?: table<string, string>})", 0,
			"Scripts the reply to requests whose URL starts with url, in the same way."),
		def("", "stub_exec(command: string; reply: string|{code?: integer, stdout?: string, stderr?: string})", 0,
			"Scripts the result of programs whose command line starts with command, in the same way."),
		def("", "answer(value?: any)", 0, "Queues the answer to the next dialog: an item's label or number, true, or text. nil and false cancel it."),

		def("", "call(tool: string; args?: table) -> "+result, waits, "Calls a tool as the model would, through the plugin's gates."),
		def("", "command(line: string) -> {text: string, prompt?: string, draft?: string, error?: string}", waits, "Runs a slash command, such as \"/note buy milk\"."),
		def("", "key(chord: string) -> {text: string, prompt?: string, draft?: string, error?: string}", waits, "Presses a chord that the plugin has bound."),
		def("", "emit(kind: string; data?: table)", waits, "Raises an event, and waits for its handlers. One that raises fails the test."),
		def("", "tick(name: string)", waits, "Fires the manifest's trigger of that name, or the on_cron handler with that schedule."),
		def("", "input(text: string) -> {text: string, veto?: string}", waits, "Passes a prompt through the input transforms."),
		def("", "gate(tool: string; args?: table) -> {args: table, veto?: string}", waits, "Passes a call through the gates, and runs nothing."),
		def("", "intercept(point: string; payload?: table) -> {payload: table, veto?: string}", waits, "Passes a payload through the handlers of an intercept point."),
		def("", "prompt(text: string; replies?: (string|{tool: string, args?: table})[]) -> {text: string, error?: string}", waits,
			"Runs a whole turn against a scripted model, which gives these replies and then \"done\"."),

		def("", "read(path: string) -> bytes?", binary, "Returns a file of the project, or nil."),
		def("", "kv(key: string) -> bytes?", binary, "Returns a value of the plugin's store, or nil."),
		def("", "logs() -> string[]", waits, "Returns what the plugin has logged."),
		def("", "notifications() -> {title: string, body: string}[]", waits, "Returns its notifications."),
		def("", "calls() -> {tool: string, args: table}[]", waits, "Returns the calls that reached scripted tools."),
		def("", "fetches() -> {method: string, url: string, headers: table<string, string>, body: string}[]", waits, "Returns its HTTP requests."),
		def("", "execs() -> string[]", waits, "Returns the command lines of the programs that it ran."),
		def("", "dialogs() -> {kind: string, title: string, message: string, items: string[]}[]", waits, "Returns the dialogs that it opened."),
		def("", "injected() -> string[]", waits, "Returns the notes and messages that it gave the agent."),
		def("", "messages() -> {role: string, text: string}[]", waits, "Returns the conversation."),
		def("", "status() -> string[]", waits, "Returns its items in the status line."),
	}
}
