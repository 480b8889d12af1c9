-- The running turn of each session: when it began, and the model's latest words.
local turns = {}
-- A subagent's turn is a part of its parent's, and is not announced.
local is_subagent = {}

local function duration(ms)
  local seconds = math.floor(ms / 1000)
  return seconds < 60 and seconds .. "s" or ("%dm %02ds"):format(seconds // 60, seconds % 60)
end

-- Returns the first line, cut between characters if it is long.
local function headline(text)
  local line = text:match("%S[^\r\n]*") or ""
  local cut = utf8.offset(line, 121)
  return cut and cut <= #line and line:sub(1, cut - 1) .. "…" or line
end

kcode.on_event("core.session.opened", function(event)
  is_subagent[event.data.session] = (event.data.parent or "") ~= "" or nil
end)

kcode.on_event("core.app.turn-started", function(event)
  if not is_subagent[event.data.session] then
    turns[event.data.session] = { began = kcode.now_ms(), reply = "" }
  end
end)

kcode.on_event("core.message.end", function(event)
  local turn = turns[event.data.session]
  if turn then
    turn.reply = event.data.text
  end
end)

local function on_end(kind, announce)
  kcode.on_event(kind, function(event)
    local turn = turns[event.data.session]
    turns[event.data.session] = nil
    if turn then
      announce(turn, kcode.now_ms() - turn.began, event.data)
    end
  end)
end

on_end("core.app.turn-finished", function(turn, took)
  if took >= kcode.settings.get("after_seconds") * 1000 then
    kcode.notify("Done after " .. duration(took), headline(turn.reply))
  end
end)

on_end("core.app.turn-error", function(_, took, data)
  if not data.interrupted then -- whoever pressed Esc knows
    kcode.notify("Failed after " .. duration(took), headline(data.message))
  end
end)
