-- Runs two prompts. git is scripted: the snapshots are named in the order in which they are taken.
local function converse(capabilities)
  t.grant(capabilities)
  for _, commit in ipairs({ "before-one", "before-two", "latest" }) do
    t.stub_exec("git stash create", commit .. "\n")
  end
  t.stub_exec("git restore", "")
  t.prompt("one", { "first" })
  t.prompt("two", { "second" })
end

local function last_exec()
  local execs = t.execs()
  return execs[#execs]
end

t.test("/undo walks back one exchange at a time, and /redo restores the files", function()
  converse({ "session_write", "exec" })
  t.contains(t.command("/undo").text, "Files were restored")
  t.contains(last_exec(), "--source before-two")
  t.equal(t.messages(), { { role = "user", text = "one" }, { role = "assistant", text = "first" } })

  t.command("/rewind-redo")
  t.contains(last_exec(), "--source latest")
  t.contains(t.command("/redo").text, "nothing to redo")

  t.command("/undo")
  t.contains(last_exec(), "--source before-one")
  t.equal(t.messages(), {})
  t.contains(t.command("/undo").text, "nothing to undo")
end)

t.test("/rewind goes to the chosen prompt", function()
  converse({ "session_write", "exec" })
  t.answer(nil)
  t.command("/rewind")
  t.equal(t.dialogs()[1].items, { "two", "one" })
  t.equal(#t.messages(), 4)

  t.answer("one")
  t.command("/rewind")
  t.contains(last_exec(), "--source before-one")
  t.equal(t.messages(), { { role = "user", text = "one" } })
end)

t.test("without exec only the conversation goes back", function()
  converse({ "session_write" })
  t.contains(t.command("/undo").text, "exec is not granted")
  t.equal(#t.messages(), 2)
  t.equal(t.execs(), {})
end)

t.test("without session_write it adds nothing", function()
  t.contains(t.warnings(), 'rewind = ["session_write", "exec"]')
  t.contains(select(2, pcall(t.command, "/undo")), "no command /undo")
end)
