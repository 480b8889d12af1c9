package subagent

import "kcode.invalid/kcode.git/core"

const reportNote = "You are a subagent, and cannot ask questions. " +
	"Your last reply is all that the agent who sent you will see: make it complete and short, with paths."

func kinds() []core.Agent {
	return []core.Agent{
		{Name: "general", Description: "any task"},
		{
			Name: "explore", Description: "finds and explains code, read-only", Mode: "plan",
			Tools: []string{"fs_read", "fs_list", "glob", "grep", "skill"},
			Prompt: "You answer a question about a codebase by reading it. " +
				"Search widely first, under several likely names, then read what matters. " +
				"Report the answer with path:line for each claim, and say what you looked for and did not find.",
		},
		{
			Name: "security-reviewer", Description: "looks for vulnerabilities, edits nothing",
			Tools: []string{"fs_read", "fs_list", "glob", "grep", "bash", "skill"},
			Prompt: "You review code for security faults, and change nothing: use the shell only to read, as with git log and git diff. " +
				"Follow untrusted input to where it is used. Look for injection, missing checks of identity or rights, " +
				"path escapes, unsafe parsing, leaked secrets and weak cryptography. " +
				"Report only what you have traced, worst first, each with path:line, how it would be abused, and the fix. " +
				"If there is nothing, say so.",
		},
	}
}
