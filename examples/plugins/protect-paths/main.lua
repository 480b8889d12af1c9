-- This guards against mistakes. It sees paths as they are written, so a symbolic link or a shell
-- command gets past it; a deny rule under [permissions] follows links.

-- Returns "/a/c/" for "./a/b/../C". Letter case is dropped, as it is on many file systems.
local function normalise(path)
  local names = {}
  for name in path:lower():gmatch("[^/\\]+") do
    if name == ".." then
      table.remove(names)
    elseif name ~= "." then
      names[#names + 1] = name
    end
  end
  return "/" .. table.concat(names, "/") .. "/"
end

local rules = {}
for i, glob in ipairs(kcode.settings.get("paths")) do
  local pattern = normalise(glob):gsub("[^%w*]", "%%%0"):gsub("%*+", "[^/]*")
  rules[i] = { glob = glob, pattern = pattern }
end

local edits = { fs_write = true, fs_edit = true }

kcode.on_tool(function(call)
  if not edits[call.tool] then
    return nil
  end
  local path = normalise(call.args.path)
  for _, rule in ipairs(rules) do
    if path:find(rule.pattern) then
      return { veto = ("%s is protected by %q. %s"):format(call.args.path, rule.glob, kcode.settings.get("advice")) }
    end
  end
end)
