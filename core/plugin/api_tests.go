package plugin

func testEntries() []entry {
	const result = "{text: string, structured: any, is_error: boolean}"
	return []entry{
		def("", "test(name: string; body: fun())", 0, "Adds a test. Each one gets an empty project, an empty store and a fresh copy of the plugin, which loads when it is first needed.").do((*call).addTest),
		def("", "equal(got: any; want: any)", 0, "Fails unless the two are equal, at any depth.").do(driver.equal),
		def("", "contains(got: any; part: string)", 0, "Fails unless the text, or some text inside the table, contains part.").do(driver.contains),
		def("", "log(message: any)", 0, "Adds a line to the report of a test that fails.").do(driver.note),
		def("", "json.encode(value: any) -> string", local, "Returns the value as JSON.").do((*call).encodeJSON),
		def("", "json.decode(text: string) -> any", local, "Parses JSON.").do((*call).decodeJSON),

		def("", "settings(values: table)", waits, "Sets the user's settings for the plugin, and loads it afresh.").do(driver.configure),
		def("", "grant(capabilities: string[])", waits, "Grants capabilities to a single-file plugin, and loads it afresh.").do(driver.grant),
		def("", "restart()", waits, "Loads the plugin afresh. Its store and the project's files stay.").do(driver.restart),
		def("", "write(path: string; content: bytes)", 0, "Writes a file of the project.").do(driver.write),
		def("", "stub_tool(name: string; reply: string|{text?: string, structured?: any, is_error?: boolean})", 0,
			"Scripts a tool's reply to run_tool. Several replies are used in order, and the last one repeats.").do(driver.stubTool),
		def("", "stub_fetch(url: string; reply: string|{status?: integer, body?: bytes, headers?: table<string, string>})", 0,
			"Scripts the reply to requests whose URL starts with url, in the same way.").do(driver.stubFetch),
		def("", "stub_exec(command: string; reply: string|{code?: integer, stdout?: bytes, stderr?: bytes})", 0,
			"Scripts the result of programs whose command line starts with command, in the same way.").do(driver.stubExec),
		def("", "answer(value?: any)", 0, "Queues the answer to the next dialog: an item's label or number, true, or text. nil and false cancel it.").do(driver.answer),

		def("", "call(tool: string; args?: table) -> "+result, waits, "Calls a tool as the model would, through the plugin's gates.").do(driver.call),
		def("", "command(line: string) -> {text: string, prompt?: string, draft?: string, error?: string}", waits, "Runs a slash command, such as \"/note buy milk\".").do(driver.command),
		def("", "key(chord: string) -> {text: string, prompt?: string, draft?: string, error?: string}", waits, "Presses a chord that the plugin has bound.").do(driver.key),
		def("", "emit(kind: string; data?: table)", waits, "Raises an event, and waits for its handlers. One that raises fails the test.").do(driver.emit),
		def("", "tick(name: string)", waits, "Fires the manifest's trigger of that name, or the on_cron handler with that schedule.").do(driver.tick),
		def("", "input(text: string) -> {text: string, veto?: string}", waits, "Passes a prompt through the input transforms.").do(driver.input),
		def("", "gate(tool: string; args?: table) -> {args: table, veto?: string}", waits, "Passes a call through the gates, and runs nothing.").do(driver.gate),
		def("", "intercept(point: string; payload?: table) -> {payload: table, veto?: string}", waits, "Passes a payload through the handlers of an intercept point.").do(driver.intercept),
		def("", "prompt(text: string; replies?: (string|{tool: string, args?: table})[]) -> {text: string, error?: string}", waits,
			"Runs a whole turn against a scripted model, which gives these replies and then \"done\".").do(driver.prompt),

		def("", "read(path: string) -> bytes?", binary, "Returns a file of the project, or nil.").do(driver.read),
		def("", "kv(key: string) -> bytes?", binary, "Returns a value of the plugin's store, or nil.").do(driver.kv),
		def("", "logs() -> string[]", waits, "Returns what the plugin has logged.").do(driver.logs),
		def("", "warnings() -> string[]", waits, "Returns the warnings that the user would have seen.").do(driver.warnings),
		def("", "request() -> {model: string, max_tokens: integer, system: string, messages: {role: string, text: string}[]}?", 0,
			"Returns the last request that reached the model.").do(driver.lastRequest),
		def("", "notifications() -> {title: string, body: string}[]", waits, "Returns its notifications.").do(driver.notifications),
		def("", "calls() -> {tool: string, args: table}[]", waits, "Returns the calls that reached scripted tools.").do(driver.calls),
		def("", "fetches() -> {method: string, url: string, headers: table<string, string>, body: string}[]", waits, "Returns its HTTP requests.").do(driver.fetches),
		def("", "execs() -> string[]", waits, "Returns the command lines of the programs that it ran.").do(driver.execs),
		def("", "dialogs() -> {kind: string, title: string, message: string, items: string[]}[]", waits, "Returns the dialogs that it opened.").do(driver.dialogs),
		def("", "injected() -> string[]", waits, "Returns the notes and messages that it gave the agent.").do(driver.injected),
		def("", "messages() -> {role: string, text: string}[]", waits, "Returns the conversation.").do(driver.messages),
		def("", "status() -> string[]", waits, "Returns its items in the status line.").do(driver.status),
	}
}
