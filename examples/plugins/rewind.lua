-- /undo, /rewind and /redo for the conversation and the files that git tracks, in the kage dialect.
-- Copy it to ~/.kcode/plugins/ and grant it in config.toml:
--
--   [plugins.capabilities]
--   rewind = ["session_write", "exec"]
--
-- Without exec only the conversation goes back. Snapshots are forgotten when kcode exits.

local granted = kage.request_capabilities({ "session_write", "exec" })
if not granted.session_write then
  return -- kcode has shown the line to add, and keeps its own /undo
end

-- Returns what git printed, or nil and why it failed.
local function git(...)
  if not granted.exec then
    return nil, "exec is not granted"
  end
  local ran, result = pcall(kage.exec, { cmd = "git", args = { ... } })
  if not ran or result.code ~= 0 then
    return nil, ran and result.stderr:match("[^\n]*") or result
  end
  return result.stdout:match("%S*")
end

-- Returns a commit that holds the tracked files as they are. It moves no branch and adds no stash.
local function snapshot()
  local commit, why = git("stash", "create")
  if commit == "" then -- nothing differs from HEAD
    return git("rev-parse", "HEAD")
  end
  return commit, why
end

local function restore(commit)
  return git("restore", "--source", commit, "--worktree", "--", ":/")
end

-- Snapshots by the ID of a run's first reply. turn_end comes before that reply's tools run, so each
-- holds the files as they were when the prompt was sent.
local snapshots = {}
-- What each step back replaced, for /redo. A new run makes it stale.
local replaced = {}

kage.on("turn_end", function(turn)
  if turn.index == 0 then
    local entries = kage.session.entries()
    snapshots[entries[#entries].id] = snapshot()
    replaced = {}
  end
end)

-- Restores the files to how they were at entries[prompt], and says how that went.
local function restore_files(entries, prompt)
  local now, why = snapshot()
  if not now then
    return "Files were left alone: " .. why
  end
  for i = prompt, #entries do
    local commit = snapshots[entries[i].id]
    if commit then
      local done, failure = restore(commit)
      replaced[#replaced + 1] = now
      return done and "Files were restored; /redo brings the changes back." or "Files could not be restored: " .. failure
    end
  end
  return "Files were left alone: there is no snapshot of that moment."
end

-- Returns the entries, and the positions of the user's prompts in them, newest first.
local function prompts()
  local entries, positions = kage.session.entries(), {}
  for i = #entries, 1, -1 do
    if entries[i].role == "user" then
      positions[#positions + 1] = i
    end
  end
  return entries, positions
end

kage.register_command({
  name = "undo",
  description = "Take back the last exchange and its changes to tracked files",
  handler = function()
    local entries, positions = prompts()
    if #positions == 0 then
      return "There is nothing to undo."
    end
    kage.session.fork_to(entries[positions[1] - 1].id)
    return "Took back the last exchange. " .. restore_files(entries, positions[1])
  end,
})

kage.register_command({
  name = "rewind",
  description = "Go back to one of your prompts",
  handler = function()
    local entries, positions = prompts()
    if #positions == 0 then
      return "There is nothing to rewind."
    end
    local items = {}
    for i, position in ipairs(positions) do
      local entry = entries[position]
      items[i] = { label = (entry.text or "(an image)"):match("[^\n]*"), detail = entry.ts:sub(12, 19), value = position }
    end
    local chosen = kage.ui.select("Go back to", items)
    if chosen then
      kage.session.fork_to(entries[chosen].id)
      return "The conversation now ends at that prompt. " .. restore_files(entries, chosen)
    end
  end,
})

kage.register_command({
  name = "redo",
  aliases = { "rewind-redo" },
  description = "Bring back the file changes that /undo or /rewind took back",
  handler = function()
    if #replaced == 0 then
      return "There is nothing to redo."
    end
    local done, failure = restore(replaced[#replaced])
    if not done then
      return { is_error = true, text = "Files could not be restored: " .. failure }
    end
    table.remove(replaced)
    return "The file changes are back. The conversation stays where it is."
  end,
})
