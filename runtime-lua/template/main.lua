-- This file runs once, when the plugin loads. A running kcode loads it again when you save it.

-- The store holds strings, lasts between runs, and is private to this plugin in this project.
local function ideas()
  return kcode.json.decode(kcode.kv_get("ideas") or "[]")
end

-- A tool for the model. To try it yourself:
--   kcode tools call TOOL_save '{"idea": "add a dark theme"}' --permission-mode bypass
kcode.register_tool("TOOL_save", "Save an idea that is out of scope now, for later", function(args)
  local list = ideas()
  table.insert(list, args.idea)
  while #list > kcode.settings.get("keep") do
    table.remove(list, 1)
  end
  kcode.kv_set("ideas", kcode.json.encode(list))
  return "Saved. Ideas so far: " .. #list
end, {
  schema = {
    type = "object",
    properties = { idea = { type = "string", description = "One sentence" } },
    required = { "idea" },
  },
})

-- A command for you. What it returns is shown as Markdown.
kcode.register_command("COMMAND-list", "List the saved ideas", function()
  local list = ideas()
  if #list == 0 then
    return "No ideas yet."
  end
  return "- " .. table.concat(list, "\n- ")
end)

-- A hook.
kcode.on_event("core.app.turn-finished", function()
  kcode.log("ideas waiting: " .. #ideas())
end)
