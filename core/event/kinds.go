package event

// The kinds. The data of each is the struct that has its name, such as [WarningData] for [Warning].
// That of [Result], which only a headless run prints, is the outcome of the run.
const (
	TurnStarted       = "core.app.turn-started"
	TurnFinished      = "core.app.turn-finished"
	TurnError         = "core.app.turn-error"
	Warning           = "core.app.warning"
	Result            = "core.app.result"
	Mounted           = "core.app.mounted"
	MessageStart      = "core.message.start"
	MessageDelta      = "core.message.delta"
	MessageThinking   = "core.message.thinking"
	MessageCall       = "core.message.call"
	MessageArguments  = "core.message.arguments"
	MessageRetry      = "core.message.retry"
	MessageEnd        = "core.message.end"
	ToolStarted       = "core.tool.started"
	ToolProgress      = "core.tool.progress"
	ToolFinished      = "core.tool.finished"
	EntryAdded        = "core.session.entry"
	SessionChanged    = "core.session.changed"
	SessionBranched   = "core.session.branched"
	SessionOpened     = "core.session.opened"
	SessionClosed     = "core.session.closed"
	SessionCompacting = "core.session.compacting"
	FileChanged       = "core.fs.change"
	TimerTick         = "core.timer.tick"
	SubagentStarted   = "core.subagent.started"
	SubagentFinished  = "core.subagent.finished"
	JobStarted        = "core.job.started"
	JobFinished       = "core.job.finished"
	WorktreeCreated   = "core.worktree.create"
	HookStarted       = "core.hook.started"
	HookFinished      = "core.hook.finished"
	PluginLog         = "core.plugin.log"
	PluginNotify      = "core.plugin.notify"
	PluginVeto        = "core.plugin.veto"
)

// Kinds returns every kind that kcode raises.
func Kinds() []string {
	return []string{
		TurnStarted, TurnFinished, TurnError, Warning, Result, Mounted,
		MessageStart, MessageDelta, MessageThinking, MessageCall, MessageArguments, MessageRetry, MessageEnd,
		ToolStarted, ToolProgress, ToolFinished, EntryAdded, SessionChanged, SessionBranched,
		SessionOpened, SessionClosed, SessionCompacting, FileChanged, TimerTick, SubagentStarted,
		SubagentFinished, WorktreeCreated, HookStarted, HookFinished, PluginLog, PluginNotify,
		PluginVeto, JobStarted, JobFinished,
	}
}

func (TurnStartedData) EventKind() string       { return TurnStarted }
func (TurnFinishedData) EventKind() string      { return TurnFinished }
func (TurnErrorData) EventKind() string         { return TurnError }
func (WarningData) EventKind() string           { return Warning }
func (MountedData) EventKind() string           { return Mounted }
func (MessageStartData) EventKind() string      { return MessageStart }
func (MessageDeltaData) EventKind() string      { return MessageDelta }
func (MessageThinkingData) EventKind() string   { return MessageThinking }
func (MessageCallData) EventKind() string       { return MessageCall }
func (MessageArgumentsData) EventKind() string  { return MessageArguments }
func (MessageRetryData) EventKind() string      { return MessageRetry }
func (MessageEndData) EventKind() string        { return MessageEnd }
func (ToolStartedData) EventKind() string       { return ToolStarted }
func (ToolProgressData) EventKind() string      { return ToolProgress }
func (ToolFinishedData) EventKind() string      { return ToolFinished }
func (EntryAddedData) EventKind() string        { return EntryAdded }
func (SessionChangedData) EventKind() string    { return SessionChanged }
func (SessionBranchedData) EventKind() string   { return SessionBranched }
func (SessionOpenedData) EventKind() string     { return SessionOpened }
func (SessionClosedData) EventKind() string     { return SessionClosed }
func (SessionCompactingData) EventKind() string { return SessionCompacting }
func (FileChangedData) EventKind() string       { return FileChanged }
func (TimerTickData) EventKind() string         { return TimerTick }
func (SubagentStartedData) EventKind() string   { return SubagentStarted }
func (SubagentFinishedData) EventKind() string  { return SubagentFinished }
func (JobStartedData) EventKind() string        { return JobStarted }
func (JobFinishedData) EventKind() string       { return JobFinished }
func (WorktreeCreatedData) EventKind() string   { return WorktreeCreated }
func (HookStartedData) EventKind() string       { return HookStarted }
func (HookFinishedData) EventKind() string      { return HookFinished }
func (PluginLogData) EventKind() string         { return PluginLog }
func (PluginNotifyData) EventKind() string      { return PluginNotify }
func (PluginVetoData) EventKind() string        { return PluginVeto }
