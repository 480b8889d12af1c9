package core

import (
	"context"
	"time"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/support/launch"
	"kcode.invalid/kcode.git/core/tool"
)

// Extension is everything that one part adds to a [Host]. The built-in tools, each plugin and each
// MCP server are extensions. Once mounted it must not be changed: mount a new one in its place.
type Extension struct {
	// Name is unique in a host, such as "plugin:hello" or "mcp:github". Hooks run in name order.
	Name string
	// Builtin marks a part of kcode itself, whose tools and commands keep their names against others'.
	Builtin bool
	// Dir, if set, is a folder of its own files that its texts refer to. The agent may read it unasked.
	Dir   string
	Tools []tool.Tool
	// Shadows names the built-in tools that this extension's tools replace. A call that the extension
	// itself makes to such a name reaches the built-in.
	Shadows  []string
	Commands []Command
	Skills   []Skill
	Agents   []Agent
	Styles   []Style
	Themes   []Theme
	Hooks    Hooks
	Display  Display
	// LanguageServers are used like those of the settings, which win a clash of names or extensions.
	LanguageServers map[string]LanguageServer
	// MCPServers are connected by the module mcp, if it is attached.
	// It is for kcode's own modules, and may change in any release.
	MCPServers []*MCPServer
	// Timers fire, and with WatchFiles the project is watched, in a long-lived host only.
	Timers     []Timer
	WatchFiles bool
}

// Command is a slash command.
type Command struct {
	// Name has no slash.
	Name    string
	Aliases []string
	// FullName, such as FOLDER:NAME, is one that it keeps where Name is taken. A plugin's answers to it after "PLUGIN:".
	// It is for kcode's own modules, and may change in any release.
	FullName    string
	Description string
	// Hint shows the arguments, such as "[FILE]".
	Hint string
	// Source is the extension's name. The host fills it in.
	Source string
	// Replaceable gives way, with no warning, to another extension's command of the same name.
	Replaceable bool
	// SetsPermissions keeps a replaceable command from a plugin, since the user relies on what it says is allowed.
	SetsPermissions bool
	// Instant lets it run during a turn. Other commands wait for the turn to end.
	Instant bool
	// Choices, if set, lists arguments for a front end to complete. Each label is all that would follow the name.
	Choices func(s *Session) []Item
	// Run gets all that was typed after the name.
	Run func(ctx context.Context, s *Session, args string) (Output, error)

	// qualified is PLUGIN:NAME, to which a plugin's command always answers.
	qualified string
}

// Output is what a command or a key gives back. Any field may be empty.
type Output struct {
	// Text is Markdown for the user. The model does not see it.
	Text string
	// Prompt starts a turn. With Switch, the front end starts it, in that session.
	// The transcript shows the command in its place, unless its Typed is its Text.
	Prompt *Input
	// Draft is put in the user's editor.
	Draft string
	// Switch is a session that the front end should show from now on.
	Switch *Session
	// Replace says that Switch takes the place of the session that the command ran in, which is then closed.
	Replace bool
}

// Skill is know-how that the model loads by name when it needs it.
type Skill struct {
	Name, Description string
	// Dir is the folder of the files that the skill refers to.
	Dir string
	// Body returns the instructions.
	Body func() (string, error)
	// Expand, if set, is used in place of Body. It fills in the arguments, and, unless s is nil, the output of commands.
	Expand func(ctx context.Context, s *Session, args string) (string, error)
	// Aliases are more names by which it can be loaded.
	Aliases []string
	// Disallow holds, as an [Input.Disallow] does, from when the model loads it.
	Disallow []string
}

// Agent is a kind of subagent.
type Agent struct {
	Name, Description string
	// Prompt replaces the identity and style sections of the system prompt.
	Prompt string
	// Tools are names or globs. Nil means all that the parent has.
	Tools       []string
	DeniedTools []string
	// Model and Mode are the parent's when empty. A child never has a freer mode than its parent.
	Model, Mode string
	MaxRounds   int
	// Skills are loaded from the start.
	Skills []string
	// UsersOwn says that the user wrote it, and no plugin or project. See [Session.ModelFor].
	UsersOwn bool
	// Worktree has it always work in a checkout of its own.
	Worktree bool
}

// Style is an output style: instructions on how replies should read.
type Style struct {
	Name, Description, Prompt string
}

// Theme is a colour theme's file, which the front end reads.
type Theme struct {
	Name, Path string
}

// Timer is a schedule.
type Timer struct {
	Name string
	// Schedule is a cron line of five or six fields, or a period such as "5m".
	Schedule string
	// Fire is called on the schedule, and must not block.
	Fire func()
}

// LanguageServer is a language server that an extension brings.
type LanguageServer struct {
	config.LanguageServer
	// Readable are the folders outside the project that it needs to read, such as its plugin's.
	Readable []string
}

// MCPServer is an MCP server that an extension brings. It has a Command or a URL.
// It is for kcode's own modules, and may change in any release.
type MCPServer struct {
	// Type is "stdio", "http" or "sse".
	Name, Type string
	// Shown is the command or the URL as it may be shown, with no secret in it.
	Shown   string
	Command string
	Args    []string
	// Dir is empty for the project's folder. Env is the whole environment.
	Dir string
	Env []string
	// Launch starts the command.
	Launch  launch.Func
	URL     string
	Headers map[string]string
	// ClientID, ClientSecret, CallbackPort and Scopes are for its login, as in an entry's "oauth".
	ClientID, ClientSecret string
	CallbackPort           int
	Scopes                 []string
	// CallTimeout is zero for that of the settings.
	CallTimeout time.Duration
}
