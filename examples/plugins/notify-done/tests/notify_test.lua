t.test("a long turn is announced with the start of its reply", function()
  t.settings({ after_seconds = 0 })
  t.prompt("fix the build", { "\n" .. ("é"):rep(130) .. "\nDetails follow." })
  local notice = t.notifications()[1]
  t.contains(notice.title, "Done after")
  t.equal(notice.body, ("é"):rep(120) .. "…")
end)

t.test("a short one is not", function()
  t.settings({ after_seconds = 3600 })
  t.prompt("say hello")
  t.equal(t.notifications(), {})
end)

t.test("a failure is announced, unless the user caused it or it is a subagent's", function()
  t.emit("core.session.opened", { session = "child", parent = "a" })
  for session, interrupted in pairs({ a = false, b = true, child = false }) do
    t.emit("core.app.turn-started", { session = session })
    t.emit("core.app.turn-error", { session = session, message = "error in " .. session, interrupted = interrupted })
  end
  t.equal(#t.notifications(), 1)
  t.equal(t.notifications()[1].body, "error in a")
end)
