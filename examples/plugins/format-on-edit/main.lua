-- Formatting waits for the end of the turn. A file that changed between two edits would no longer be
-- what the model remembers, and its next edit would miss.

local known = {
  gofmt = { command = "gofmt -w", extensions = "go" },
  rustfmt = { command = "rustfmt", extensions = "rs" },
  ruff = { command = "ruff format", extensions = "py pyi" },
  prettier = { command = "prettier --write", extensions = "js jsx mjs ts tsx css json md yaml yml" },
  stylua = { command = "stylua", extensions = "lua" },
}

local command_for = {}
for _, name in ipairs(kcode.settings.get("formatters")) do
  local formatter = assert(known[name], "there is no formatter " .. name .. "; use gofmt, rustfmt, ruff, prettier or stylua")
  for extension in formatter.extensions:gmatch("%S+") do
    command_for[extension] = formatter.command
  end
end

-- A path comes from the model, so it must not be able to pass for shell syntax or for an option.
local function shell_word(path)
  return "'" .. path:gsub("^%-", "./-"):gsub("'", [['"'"']]) .. "'"
end

-- For each session, the set of files that each command has yet to format.
local waiting = {}

kcode.on_event("core.tool.finished", function(event)
  local call = event.data
  if call.is_error or not call.session or (call.tool ~= "fs_edit" and call.tool ~= "fs_write") then
    return
  end
  local command = command_for[call.args.path:lower():match("%.(%w+)$") or ""]
  if command then
    local commands = waiting[call.session] or {}
    commands[command] = commands[command] or {}
    commands[command][shell_word(call.args.path)] = true
    waiting[call.session] = commands
  end
end)

local function format(event)
  local commands = waiting[event.data.session] or {}
  waiting[event.data.session] = nil
  for command, files in pairs(commands) do
    local words = {}
    for word in pairs(files) do
      words[#words + 1] = word
    end
    table.sort(words)
    local result = kcode.run_tool("bash", { command = command .. " " .. table.concat(words, " ") })
    if result.is_error or result.structured.exit_code ~= 0 then
      kcode.notify(command .. " failed", result.text)
    end
  end
end

kcode.on_event("core.app.turn-finished", format)
kcode.on_event("core.app.turn-error", format)
