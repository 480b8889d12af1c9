-- The secrets are put together here, so that no scanner takes this file for a leak.
local filler = ("a1B2"):rep(9)

t.test("known formats are replaced", function()
  for text, want in pairs({
    ["use AKIA" .. ("X7"):rep(8) .. " now"] = "use [redacted AWS key] now",
    ["GH_TOKEN=ghp_" .. filler] = "GH_TOKEN=[redacted GitHub token]",
    ["key sk-live-" .. filler .. "."] = "key [redacted API key].",
    ["Authorization: Bearer " .. filler] = "Authorization: Bearer [redacted token]",
    ["postgres://app:hunter22@db/main"] = "postgres://app:[redacted password]@db/main",
    ["DB_PASSWORD=hunter22\r\nPORT=5432"] = "DB_PASSWORD=[redacted password]\r\nPORT=5432",
    ['{"apiKey": "correct horse"}'] = '{"apiKey": "[redacted password]"}',
    ["a\n-----BEGIN RSA PRIVATE" .. " KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb"] = "a\n[redacted private key]\nb",
    ["-----BEGIN PRIVATE" .. " KEY-----\nMIIcutshort"] = "[redacted private key]",
  }) do
    t.equal(t.input(text).text, want)
  end
end)

t.test("code and prose pass untouched", function()
  local text = 'fix token = lexer.next() in sk-learn; set API_TOKEN=$TOKEN and max_tokens = "100000"; see http://localhost:8080/a@b'
  t.equal(t.input(text).text, text)
  t.equal(t.notifications(), {})
end)

t.test("the model never sees the secret, and the user is told", function()
  t.prompt("deploy with ghp_" .. filler)
  t.equal(t.messages()[1].text, "deploy with [redacted GitHub token]")
  t.equal(t.notifications(), { { title = "Redacted from your prompt", body = "GitHub token" } })
end)

t.test("it can refuse, and take patterns of your own", function()
  t.settings({ action = "refuse", patterns = { "acme_%x+" } })
  t.contains(t.input("try acme_00ff").veto, "holds a secret")
end)

t.test("a broken pattern does not let the prompt through", function()
  t.settings({ patterns = { "[" } })
  t.contains(t.input("hello").veto, "malformed pattern")
end)

t.test("a tool's result is redacted in each of its forms", function()
  local output = "GH_TOKEN=ghp_" .. filler
  t.stub_tool("bash", { text = output, structured = { stdout = output, exit_code = 0 } })
  t.equal(t.call("bash", { command = "env" }), {
    text = "GH_TOKEN=[redacted GitHub token]",
    structured = { stdout = "GH_TOKEN=[redacted GitHub token]", exit_code = 0 },
    is_error = false,
  })
  t.prompt("look", { { tool = "bash", args = { command = "env" } } })
  t.equal(t.request().messages[3].text, "GH_TOKEN=[redacted GitHub token]")
end)

t.test("a result that cannot be checked is withheld", function()
  t.settings({ patterns = { "[" } })
  t.stub_tool("bash", "anything")
  t.contains(t.call("bash", { command = "env" }).text, "withheld")
end)
