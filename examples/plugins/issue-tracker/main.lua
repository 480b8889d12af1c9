local jira = require("jira")

local key = { type = "string", pattern = "^[A-Za-z][A-Za-z0-9_]*-[0-9]+$", description = "Such as PAY-12" }

-- The summaries of the issues that searches have found, by key, for completion.
local seen = {}

kcode.register_tool("issue_search", "Search Jira issues with a JQL query", function(args)
  local found, problem = jira.search(args.jql, args.limit or 20)
  for _, issue in ipairs(found and found.issues or {}) do
    seen[issue.key] = issue.summary
  end
  return found, problem
end, {
  read_only = true,
  schema = {
    type = "object",
    required = { "jql" },
    properties = {
      jql = { type = "string", description = 'Such as: project = PAY AND text ~ "refund"' },
      limit = { type = "integer", minimum = 1, maximum = 100 },
    },
  },
})

kcode.register_tool("issue_get", "Read a Jira issue, with its comments", function(args)
  return jira.issue(args.key)
end, {
  read_only = true,
  schema = { type = "object", required = { "key" }, properties = { key = key } },
})

-- This one changes something, so kcode asks the user first.
kcode.register_tool("issue_comment", "Add a comment to a Jira issue", function(args)
  local comment, problem = jira.comment(args.key, args.text)
  return comment and "Commented on " .. args.key .. ".", problem
end, {
  schema = { type = "object", required = { "key", "text" }, properties = { key = key, text = { type = "string", minLength = 1 } } },
})

kcode.ui.set_completer("#", function(draft)
  local start, items = draft.word:sub(2):upper(), {}
  for issue, summary in pairs(seen) do
    if issue:sub(1, #start) == start then
      items[#items + 1] = { value = issue, detail = summary }
    end
  end
  table.sort(items, function(a, b) return a.value < b.value end)
  return items
end)
