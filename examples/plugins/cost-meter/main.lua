local function today()
  return "day:" .. os.date("%Y-%m-%d")
end

local function spent(key)
  return tonumber(kcode.kv_get(key)) or 0
end

local function dollars(amount)
  return ("$%.2f"):format(amount)
end

-- What each session had cost when it was last counted. One that is resumed starts with its past.
local counted = {}

-- Adds what the session has spent since then to today. A subagent's cost is a part of its parent's.
local function count()
  local session = kcode.session.status()
  if not session or session.parent then
    return
  end
  local more = session.cost_usd - (counted[session.id] or session.cost_usd)
  counted[session.id] = session.cost_usd
  if more > 0 then
    kcode.kv_set(today(), spent(today()) + more)
  end
end

for _, kind in ipairs({ "core.session.opened", "core.app.turn-finished", "core.app.turn-error" }) do
  kcode.on_event(kind, count)
end

-- Events are handled in the background, so this is what makes sure of a count before each request's cost.
kcode.intercept("core.provider.request", function()
  count()
end)

kcode.intercept("core.continuation.decide", function()
  count()
  local budget = kcode.settings.get("budget")
  if budget > 0 and spent(today()) >= budget then
    return { veto = ("today's budget of %s is spent; raise it with `kcode plugins set cost-meter budget`"):format(dollars(budget)) }
  end
end)

kcode.ui.set_widget("cost", function()
  local session = kcode.session.status()
  return session and ("%s · %s today"):format(dollars(session.cost_usd), dollars(spent(today())))
end)

kcode.register_command("spend", "Show what this project has cost on each of its last days", function()
  count()
  local days, lines = kcode.kv_list("day:"), { "| Day | Cost |", "| --- | --: |" }
  for i = math.max(1, #days - 13), #days do
    lines[#lines + 1] = ("| %s | %s |"):format(days[i]:sub(#"day:" + 1), dollars(spent(days[i])))
  end
  return #days > 0 and table.concat(lines, "\n") or "Nothing has been spent here, or the model has no prices."
end)
