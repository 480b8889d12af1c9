package toolname

import "sync"

// builtin is one of kcode's tools, with what other agents call it and its arguments.
type builtin struct {
	name    string
	subject Subject
	// claude is Claude Code's names, the one that its hooks see first. others is those of Codex,
	// Gemini CLI, opencode and pi, in lower case.
	claude, others []string
	arguments      []argument
}

// argument is one that another agent names or writes differently.
type argument struct {
	name string
	// claude is Claude Code's name, or "" if that is the same.
	claude string
	others []string
	// toOwn and toClaude convert the value that goes by Claude Code's name. Nil leaves it as it is.
	toOwn, toClaude func(value any) any
}

// table is built on first use, so that it costs nothing at start-up. It must not be changed.
var table = sync.OnceValue(func() []builtin {
	file := argument{name: "path", claude: "file_path", others: []string{"filePath", "absolute_path", "notebook_path", "file", "filename"}}
	folder := argument{name: "path", others: []string{"dir_path", "directory", "dir", "file_path"}}
	return []builtin{
		{
			name: "bash", subject: Command,
			claude: []string{"Bash"}, others: []string{"shell", "shell_command", "exec_command", "run_shell_command"},
			arguments: []argument{
				{name: "command", others: []string{"cmd"}},
				{name: "timeout_seconds", claude: "timeout", others: []string{"timeout_ms"}, toOwn: toSeconds, toClaude: toMilliseconds},
				{name: "background", claude: "run_in_background", others: []string{"is_background"}},
			},
		},
		{
			name: "job", subject: Word,
			claude:    []string{"BashOutput", "TaskOutput", "KillShell", "KillBash", "TaskStop"},
			arguments: []argument{{name: "id", claude: "bash_id", others: []string{"shell_id", "task_id", "job_id", "job"}}},
		},
		{
			name: "fs_read", subject: Path,
			claude: []string{"Read", "NotebookRead"}, others: []string{"read_file", "view_image"},
			arguments: []argument{file},
		},
		{
			name: "fs_write", subject: Path,
			claude: []string{"Write"}, others: []string{"write_file", "create_file"},
			arguments: []argument{file, {name: "content", others: []string{"contents", "file_text", "text"}}},
		},
		{
			name: "fs_edit", subject: Path,
			claude: []string{"Edit", "MultiEdit"}, others: []string{"patch", "replace", "str_replace", "edit_file"},
			arguments: []argument{
				file,
				{name: "old_string", others: []string{"oldString", "old_str", "oldText", "old_text"}},
				{name: "new_string", others: []string{"newString", "new_str", "newText", "new_text"}},
				{name: "replace_all", others: []string{"replaceAll"}},
			},
		},
		{
			name: "apply_patch", others: []string{"applypatch"},
			arguments: []argument{{name: "input", others: []string{"patch", "patchText"}}},
		},
		{
			name: "fs_list", subject: Path,
			claude: []string{"LS"}, others: []string{"list", "list_dir", "list_directory"},
			arguments: []argument{folder},
		},
		{
			name: "glob", subject: Path,
			claude: []string{"Glob"}, others: []string{"find"},
			arguments: []argument{folder, {name: "pattern", others: []string{"glob"}}},
		},
		{
			name: "grep", subject: Path,
			claude: []string{"Grep"}, others: []string{"grep_files", "grep_search", "search_file_content"},
			arguments: []argument{
				folder,
				{name: "pattern", others: []string{"query", "regex"}},
				{name: "glob", others: []string{"include", "include_pattern"}},
				{name: "ignore_case", claude: "-i", others: []string{"ignoreCase", "case_insensitive"}},
				{name: "context", claude: "-C"},
				{name: "files_only", claude: "output_mode", toOwn: toFilesOnly, toClaude: toOutputMode},
			},
		},
		{name: "web_fetch", subject: URL, claude: []string{"WebFetch"}, others: []string{"fetch"}},
		{
			name:   "todo",
			claude: []string{"TodoWrite"}, others: []string{"todo_write", "write_todos", "update_plan"},
			arguments: []argument{{name: "items", claude: "todos", others: []string{"plan"}, toOwn: toItems, toClaude: toTodos}},
		},
		{
			name: "skill", subject: Word,
			claude: []string{"Skill"}, others: []string{"activate_skill"},
			arguments: []argument{{name: "name", claude: "skill"}},
		},
		{
			name: "subagent", subject: Word,
			claude: []string{"Agent", "Task"},
			arguments: []argument{
				{name: "kind", claude: "subagent_type", others: []string{"agent_type"}},
				{name: "background", claude: "run_in_background"},
				{name: "worktree", others: []string{"isolation"}, toOwn: toWorktree},
			},
		},
		{name: "memory", subject: Word},
	}
})
