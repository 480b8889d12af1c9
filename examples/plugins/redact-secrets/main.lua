local secrets = require("secrets")

local patterns = kcode.settings.get("patterns")

kcode.on_input(function(input)
  -- An error would hold the prompt back too, but a veto can say which setting to mend.
  local ok, text, kinds = pcall(secrets.redact, input.text, patterns)
  if not ok then
    return { veto = "Check `patterns` under [plugins.redact-secrets]: " .. text }
  end
  if #kinds == 0 then
    return nil
  end
  local found = table.concat(kinds, ", ")
  if kcode.settings.get("action") == "refuse" then
    return { veto = "The prompt holds a secret (" .. found .. "). Take it out and send again." }
  end
  kcode.notify("Redacted from your prompt", found)
  return { text = text }
end)

-- Redacts each string of a value, at any depth, and adds the kinds that it finds to the set `found`.
local function redact_all(value, found)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = redact_all(item, found)
    end
  elseif type(value) == "string" then
    local text, kinds = secrets.redact(value, patterns)
    for _, kind in ipairs(kinds) do
      found[kind] = true
    end
    return text
  end
  return value
end

kcode.intercept("core.tool.result", function(result)
  local found = {}
  local ok, redacted = pcall(redact_all, { text = result.text, structured = result.structured, diff = result.diff }, found)
  if not ok then
    return { veto = "Check `patterns` under [plugins.redact-secrets]: " .. redacted }
  end
  if next(found) then
    return { rewrite = redacted }
  end
end)
