-- Run with: kcode plugins test .
-- Tests are Lua whatever the plugin is made of. Each one gets a fresh host.

t.test("the tool returns its arguments", function()
  local args = { word = "héllo", numbers = { 1, 2.5 } }
  t.equal(t.call("TOOL", args).structured, args)
end)

t.test("the memory grows to fit large arguments", function()
  local word = string.rep("x", 200000)
  t.equal(#t.call("TOOL", { word = word }).structured.word, #word)
end)
