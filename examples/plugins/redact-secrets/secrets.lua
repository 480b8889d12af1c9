-- Finds secrets by their shape. It knows common formats, and so misses a secret that has none.
local secrets = {}

-- Tokens that announce themselves. `least` keeps ordinary words such as "sk-learn" out.
local tokens = {
  { kind = "AWS key", pattern = "%f[%w]A[KS]IA[%u%d]+", least = 20 },
  { kind = "GitHub token", pattern = "%f[%w]gh[pousr]_%w+", least = 30 },
  { kind = "GitHub token", pattern = "%f[%w]github_pat_[%w_]+", least = 30 },
  { kind = "GitLab token", pattern = "%f[%w]glpat%-[%w_%-]+", least = 24 },
  { kind = "Slack token", pattern = "%f[%w]xox[abprs]%-[%w%-]+", least = 20 },
  { kind = "API key", pattern = "%f[%w]sk[%-_][%w_%-]+", least = 24 },
  { kind = "API key", pattern = "%f[%w]AIza[%w_%-]+", least = 35 },
  { kind = "web token", pattern = "%f[%w_%-]eyJ[%w_%-]+%.[%w_%-]+%.[%w_%-]+", least = 30 },
}

local function names_a_secret(name)
  name = name:lower():gsub("[_%-]", "")
  for _, ending in ipairs({ "password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey" }) do
    if name:sub(-#ending) == ending then
      return true
    end
  end
  return false
end

-- Returns the text with a label in place of each secret, and the kinds that were found.
function secrets.redact(text, own_patterns)
  local kinds, seen = {}, {}
  local function label(kind)
    if not seen[kind] then
      seen[kind], kinds[#kinds + 1] = true, kind
    end
    return "[redacted " .. kind .. "]"
  end

  -- A key that was pasted without its last line is a key all the same.
  local begins = "%-%-%-%-%-BEGIN [%u ]*PRIVATE KEY%-%-%-%-%-"
  for _, pattern in ipairs({ begins .. ".-%-%-%-%-%-END [%u ]*%-%-%-%-%-", begins .. "[%w+/=\r\n]*" }) do
    text = text:gsub(pattern, function() return label("private key") end)
  end
  for _, token in ipairs(tokens) do
    text = text:gsub(token.pattern, function(found) return #found >= token.least and label(token.kind) end)
  end
  for _, pattern in ipairs(own_patterns) do
    text = text:gsub(pattern, function(found) return found ~= "" and label("secret") end)
  end
  text = text:gsub("(://[^%s/:@]*:)[^%s/@]+@", function(before) return before .. label("password") .. "@" end)
  text = text:gsub("(%f[%w]Bearer )([%w._~+/=%-]+)", function(before, value) return #value >= 20 and before .. label("token") end)

  -- NAME=value and "name": "value". Code such as `token = lexer.next()` is left alone.
  for _, pattern in ipairs({ "%f[%w_%-]([%w_%-]+)([\"']?%s*[:=]%s*[\"'])([^\"'\n]+)", "%f[%w_]([%u%d_]+)(=)([^%s\"']+)" }) do
    text = text:gsub(pattern, function(name, sign, value)
      local is_placeholder = #value < 6 or value:find("^[$<%[{]")
      return names_a_secret(name) and not is_placeholder and name .. sign .. label("password")
    end)
  end
  return text, kinds
end

return secrets
