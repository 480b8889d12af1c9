-- Run these with `kcode plugins test` and the plugin's folder. Each test starts with an empty store.

t.test("a saved idea outlives a restart", function()
  t.equal(t.call("TOOL_save", { idea = "add a dark theme" }).text, "Saved. Ideas so far: 1")
  t.restart()
  t.equal(t.command("/COMMAND-list").text, "- add a dark theme")
end)

t.test("only the newest ideas are kept", function()
  t.settings({ keep = 1 })
  t.call("TOOL_save", { idea = "old" })
  t.call("TOOL_save", { idea = "new" })
  t.equal(t.command("/COMMAND-list").text, "- new")
end)

t.test("the end of a turn is logged", function()
  t.emit("core.app.turn-finished")
  t.equal(t.logs(), { "ideas waiting: 0" })
end)
