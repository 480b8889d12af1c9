t.test("the tool counts lines and words, however the file was saved", function()
  t.write("plain.md", "# Café\n\ntwo words\n")
  t.write("windows.md", "\239\187\191# Café\r\n\r\ntwo words")
  for _, path in ipairs({ "plain.md", "windows.md" }) do
    t.equal(t.call("text_stats", { path = path }).structured, { lines = 3, words = 4 })
  end
end)

t.test("a path keeps its odd characters, among other arguments", function()
  t.write("é & 😀.txt", "one")
  local args = { a = { path = "decoy" }, b = "path", path = "é & 😀.txt" }
  t.equal(t.call("text_stats", args).structured.words, 1)
end)

t.test("a missing file is an error", function()
  local result = t.call("text_stats", { path = 'no "such".md' })
  t.equal(result.is_error, true)
  t.contains(result.text, 'no "such".md is not a Markdown or text file')
end)

t.test("the count of turns outlives the plugin", function()
  t.emit("core.app.turn-finished")
  t.restart()
  t.emit("core.app.turn-finished")
  t.equal(t.command("/turns").text, "Turns so far: **2**")
end)
