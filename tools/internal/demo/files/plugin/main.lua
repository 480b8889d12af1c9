kcode.register_tool("changelog_add", "Add a line to a changelog", function(args)
  local path = args.path or "CHANGELOG.md"
  kcode.fs_write(path, (kcode.fs_read(path) or "") .. "- " .. args.line .. "\n")
  return "Added to " .. path .. ": " .. args.line
end)

kcode.on_tool(function(call)
  if call.tool == "bash" and call.args.command:find("publish", 1, true) then
    return { veto = "a person does the publishing here" }
  end
end)
