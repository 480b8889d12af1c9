local secrets = require("secrets")

local patterns = kcode.settings.get("patterns")

kcode.on_input(function(input)
  -- A transform that raises lets the prompt through, so a failure here is turned into a veto.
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
