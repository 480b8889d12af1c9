local function edit(path, failed)
  t.emit("core.tool.finished", { session = "s", tool = "fs_edit", args = { path = path }, is_error = failed or false })
end

local function finish()
  t.emit("core.app.turn-finished", { session = "s" })
  local commands = {}
  for i, call in ipairs(t.calls()) do
    commands[i] = call.args.command
  end
  return commands
end

t.test("each formatter runs once, at the end of the turn", function()
  t.stub_tool("bash", { structured = { exit_code = 0 } })
  for _, path in ipairs({ "b.go", "a.go", "b.go", "tool.py", "README.md", "Makefile" }) do
    edit(path)
  end
  edit("failed.go", true)
  t.equal(t.calls(), {})
  t.equal(finish(), { "gofmt -w 'a.go' 'b.go'", "ruff format 'tool.py'" })
  t.equal(#finish(), 2)
  t.equal(t.notifications(), {})
end)

t.test("a path stays a path", function()
  t.stub_tool("bash", { structured = { exit_code = 0 } })
  edit("-it's $(here).go")
  t.equal(finish(), { [[gofmt -w './-it'"'"'s $(here).go']] })
end)

t.test("a formatter's complaint reaches the user", function()
  t.settings({ formatters = { "prettier" } })
  t.stub_tool("bash", { text = "a.ts:3: unexpected token", structured = { exit_code = 2 } })
  edit("a.ts")
  finish()
  t.equal(t.notifications(), { { title = "prettier --write failed", body = "a.ts:3: unexpected token" } })
end)
