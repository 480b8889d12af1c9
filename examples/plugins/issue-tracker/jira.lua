-- The part of Jira's REST API that the plugin uses.
local jira = {}

-- Returns the decoded reply, or nil and a message that says what to do.
local function request(method, path, body)
  local reply = kcode.fetch(kcode.settings.get("site") .. "/rest/api/3/" .. path, {
    method = method,
    headers = { Accept = "application/json", ["Content-Type"] = "application/json" },
    body = body and kcode.json.encode(body),
    -- The plugin holds only a placeholder for the token. kcode puts the real one into the request.
    auth = { user = kcode.settings.get("email"), password = kcode.settings.get("token") },
  })
  local is_json, data = pcall(kcode.json.decode, reply.body)
  if reply.status == 401 then
    return nil, "Jira refused the token. The user can replace it with `kcode plugins set issue-tracker token`."
  end
  if reply.status >= 300 or not is_json then
    local reasons = is_json and data.errorMessages or {}
    return nil, ("Jira answered %d. %s"):format(reply.status, table.concat(reasons, " "))
  end
  return data
end

-- Jira keeps rich text as a tree of nodes.
local function text_of(node)
  if not node then
    return ""
  end
  local parts = { node.text or "" }
  for _, child in ipairs(node.content or {}) do
    parts[#parts + 1] = text_of(child)
  end
  local ends_line = node.type == "paragraph" or node.type == "heading" or node.type == "codeBlock" or node.type == "hardBreak"
  return table.concat(parts) .. (ends_line and "\n" or "")
end

local function row(issue)
  local fields = issue.fields
  return {
    key = issue.key,
    summary = fields.summary,
    status = fields.status and fields.status.name,
    assignee = fields.assignee and fields.assignee.displayName,
  }
end

function jira.search(jql, limit)
  local data, problem = request("POST", "search/jql", { jql = jql, maxResults = limit, fields = { "summary", "status", "assignee" } })
  if not data then
    return nil, problem
  end
  local rows = {}
  for i, issue in ipairs(data.issues) do
    rows[i] = row(issue)
  end
  return { issues = rows, more = data.nextPageToken ~= nil }
end

function jira.issue(key)
  local query = kcode.url.query({ fields = "summary,status,assignee,description,comment" })
  local data, problem = request("GET", "issue/" .. kcode.url.escape(key) .. "?" .. query)
  if not data then
    return nil, problem
  end
  local issue = row(data)
  issue.description, issue.comments = text_of(data.fields.description), {}
  for i, comment in ipairs(data.fields.comment and data.fields.comment.comments or {}) do
    issue.comments[i] = { author = comment.author and comment.author.displayName, text = text_of(comment.body) }
  end
  return issue
end

function jira.comment(key, text)
  local paragraphs = {}
  for line in text:gmatch("[^\r\n]+") do
    paragraphs[#paragraphs + 1] = { type = "paragraph", content = { { type = "text", text = line } } }
  end
  return request("POST", "issue/" .. kcode.url.escape(key) .. "/comment", { body = { type = "doc", version = 1, content = paragraphs } })
end

return jira
