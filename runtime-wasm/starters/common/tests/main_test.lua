-- Build main.wasm, and then run: kcode plugins test .
-- Tests are Lua whatever the plugin is made of. Each one gets a fresh host.

t.test("the tool greets with the user's word", function()
  t.settings({ greeting = "Ahoy" })
  t.equal(t.call("TOOL", { name = "Zoë" }).text, "Ahoy, Zoë!")
end)

t.test("a blank name is an error", function()
  t.equal(t.call("TOOL", { name = " " }).is_error, true)
end)

t.test("the count outlasts a restart", function()
  t.call("TOOL", { name = "Ada" })
  t.restart()
  t.call("TOOL", { name = "Grace" })
  t.equal(t.command("/PLUGIN").text, "Greetings so far: 2")
end)
