package core

import (
	"context"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

// Hooks are the points at which an extension takes part in a session. Any may be nil, and each may be
// called from several sessions at once. They are listed in the order in which they run.
//
// A hook may change what it is given a pointer to; the next extension's hook sees the change. It returns
// a [*Veto] to refuse. Any other error, or a panic, fails open, with a warning that names the extension.
type Hooks struct {
	// SessionStart runs once in each process that uses a session: in its first turn there, before
	// Input. Text that it returns reaches the model with that turn's prompt.
	SessionStart func(ctx context.Context, s *Session, resumed bool) (context string, err error)
	// Input sees a prompt before it is stored. A veto fails it.
	Input func(ctx context.Context, s *Session, in *Input) error
	// Offer chooses the tools that the model is offered for a turn. The rest stay callable by others.
	Offer func(ctx context.Context, s *Session, offer *Offer) error
	// TurnStart runs before the prompt is stored.
	TurnStart func(ctx context.Context, s *Session) error
	// Compaction runs before a conversation is summarised. A veto puts that off.
	Compaction func(ctx context.Context, s *Session, c *Compaction) error
	// Compacted runs once a summary is stored.
	Compacted func(ctx context.Context, s *Session, c Compaction) error
	// BeforeRound runs before each round's request. Text that it returns reaches the model as a note of kcode's.
	BeforeRound func(ctx context.Context, s *Session) (note string, err error)
	// Request sees every request before it leaves, also those that are no round of a turn: see
	// [model.Request.Aside]. It must replace, not edit, the slices that req holds. A veto fails the request.
	Request func(ctx context.Context, s *Session, req *model.Request) error
	// Reply runs once a reply is stored, before its tools run. A veto ends the turn cleanly.
	Reply func(ctx context.Context, s *Session, r Round) error

	// Gate sees a tool call before the permission engine, and may change its Args. A veto denies the
	// call, and a [*Question] has the user asked about it in every mode.
	Gate func(ctx context.Context, call *tool.Call) error
	// Permission runs when the rules would have the user asked about a call. It may approve the call in
	// the user's place, or veto it. A call that a rule denies, or that a gate has a question about,
	// never reaches it, and its approval does not lift an ask rule.
	Permission func(ctx context.Context, call tool.Call) (approved bool, err error)
	// Waiting runs just before the user is asked about a call. It must be quick.
	Waiting func(ctx context.Context, a Approval) error
	// ToolStart runs when a call has been allowed, just before the tool does. A veto denies the call.
	ToolStart func(ctx context.Context, call tool.Call) error
	// CommandEnv returns variables, as NAME=VALUE, to add to those of a command that is about to run in the
	// sandbox. They open no folder to it, and a command that runs outside never gets them.
	CommandEnv func(ctx context.Context, environ []string) (added []string)
	// FileChange runs just before a call makes, changes, moves or removes a file or folder.
	// For a command in the background that may be long after the call's result.
	// Unlike the others it fails closed: any error stops the change.
	FileChange func(ctx context.Context, call tool.Call, change FileChange) error
	// ToolResult sees every result before it is stored or shown, those of denied and interrupted calls too.
	ToolResult func(ctx context.Context, call tool.Call, result *tool.Result) error
	// Redacts says that ToolResult may take something out of a result. A command's output is then not streamed,
	// saved or quoted in the news of a job's end.
	Redacts bool

	// Continue runs after a round's tools. A veto ends the turn cleanly.
	Continue func(ctx context.Context, s *Session, r Round) error
	// Review runs each time the model has finished. Text that it returns goes to the model, and the turn
	// goes on. After 100 reviews a turn ends without another.
	Review func(ctx context.Context, s *Session, r Review) (again string, err error)
	// TurnEnd runs after every turn, failed and interrupted ones too, before the turn's last event.
	TurnEnd func(ctx context.Context, s *Session) error
	// SessionEnd runs when a session that had a SessionStart closes. It can still add entries.
	SessionEnd func(ctx context.Context, s *Session) error
}

// Veto is a hook's refusal.
type Veto struct {
	// By is who refused. The host fills it in.
	By     string
	Reason string
}

func (v *Veto) Error() string { return v.By + ": " + v.Reason }

// Question is a gate's demand that the user be asked about a call. With nobody to ask, the call is denied.
type Question struct {
	// By is who asks. The host fills it in.
	By     string
	Reason string
}

func (q *Question) Error() string { return q.By + ": " + q.Reason }

// FileChange is a change that is about to be made. Its paths are absolute and resolved.
type FileChange struct {
	Path string
	// MovedFrom, if set, is the file or folder that is about to be renamed to Path.
	MovedFrom string
	// Output says that Path seems to be build output.
	Output bool
}

// Offer is the tools that a model is about to be given.
type Offer struct {
	// Model is the turn's, which need not be the session's.
	Model model.Info
	Tools []tool.Tool
}

// Round is one model request of a turn.
type Round struct {
	// Number counts from 1.
	Number    int
	ToolCalls int
	Usage     model.Usage
}

// Review is a point at which the model takes its work for done.
type Review struct {
	// Number counts a turn's reviews, from 1.
	Number int
	// Reply is the model's last text.
	Reply string
}

// Compaction is a summary about to be made. That happens between rounds, never while a tool runs.
type Compaction struct {
	// Reason is "size", "overflow" or "manual".
	Reason string
	Tokens int
	// Transcript is the text to summarise, and Instruction says how.
	Transcript, Instruction string
	// Advice is what the user asked of this summary. Instruction already holds it.
	Advice string
	// Summary, when a hook sets it, is used in place of the model's.
	Summary string
	// Changed, when a hook adds to it, names files that the model has changed, the latest first. It is reminded of
	// those too, beside the ones that its calls have reported.
	Changed []string
}
