local function veto(path)
  return t.gate("fs_write", { path = path, content = "" }).veto
end

t.test("protected paths are refused however they are written", function()
  for _, path in ipairs({ ".env", "./api/.ENV", "/srv/app/Cargo.lock", "src/../go.sum", "web\\node_modules\\a\\index.js" }) do
    t.contains(veto(path), path .. " is protected")
  end
end)

t.test("their neighbours are not", function()
  for _, path in ipairs({ ".env.example", "xenv", "lock.go", "vendors/list.md", "vendor/../main.go" }) do
    t.equal(veto(path), nil)
  end
end)

t.test("reading is allowed", function()
  t.equal(t.gate("fs_read", { path = "go.sum" }).veto, nil)
end)

t.test("the list and the advice are settings", function()
  t.settings({ paths = { "db/migrations/*.sql" }, advice = "Add a new migration." })
  t.contains(veto("db/migrations/001-init.sql"), "Add a new migration.")
  t.equal(veto("db/seed.sql"), nil)
  t.equal(veto(".env"), nil)
end)
