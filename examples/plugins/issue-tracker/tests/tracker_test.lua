local api = "https://acme.atlassian.net/rest/api/3/"

local function sign_in()
  t.settings({ site = "acme.atlassian.net", email = "ada@example.com", token = "made-up-token" })
end

local function paragraph(text)
  return { type = "doc", content = { { type = "paragraph", content = { { type = "text", text = text } } } } }
end

t.test("a search is read-only, and carries the token", function()
  sign_in()
  t.stub_fetch(api .. "search/jql", t.json.encode({ issues = { { key = "PAY-1", fields = { summary = "Refunds fail", status = { name = "Open" } } } } }))
  t.equal(t.call("issue_search", { jql = "project = PAY" }).structured,
    { issues = { { key = "PAY-1", summary = "Refunds fail", status = "Open" } }, more = false })
  local sent = t.fetches()[1]
  t.equal(sent.method, "POST")
  t.equal(sent.headers.authorization, "Basic " .. t.base64.encode("ada@example.com:made-up-token"))
  t.equal(t.complete("look at #pa"), { { value = "PAY-1", label = "PAY-1", detail = "Refunds fail" } })
end)

t.test("an issue is read as plain text", function()
  sign_in()
  local comment = { author = { displayName = "Ada" }, body = paragraph("Seen twice") }
  t.stub_fetch(api .. "issue/PAY-1?", t.json.encode({
    key = "PAY-1",
    fields = { summary = "Refunds fail", description = paragraph("Since Monday"), comment = { comments = { comment } } },
  }))
  local issue = t.call("issue_get", { key = "PAY-1" }).structured
  t.equal(issue.description, "Since Monday\n")
  t.equal(issue.comments, { { author = "Ada", text = "Seen twice\n" } })
end)

t.test("a comment is posted", function()
  sign_in()
  t.stub_fetch(api .. "issue/PAY-1/comment", { status = 201, body = "{}" })
  t.equal(t.call("issue_comment", { key = "PAY-1", text = "Fixed" }).text, "Commented on PAY-1.")
  t.contains(t.fetches()[1].body, '"text":"Fixed"')
end)

t.test("errors say what to do, and never hold the token", function()
  sign_in()
  t.stub_fetch(api .. "issue/PAY-1", { status = 401, body = "no" })
  t.contains(t.call("issue_get", { key = "PAY-1" }).text, "kcode plugins set issue-tracker token")
  t.stub_fetch(api .. "search/jql", { status = 400, body = '{"errorMessages": ["Bad query for made-up-token"]}' })
  t.contains(t.call("issue_search", { jql = "(" }).text, "Bad query for kcode-secret(token)")
end)
