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

func (TurnStartedData) kind() string       { return TurnStarted }
func (TurnFinishedData) kind() string      { return TurnFinished }
func (TurnErrorData) kind() string         { return TurnError }
func (WarningData) kind() string           { return Warning }
func (MountedData) kind() string           { return Mounted }
func (MessageStartData) kind() string      { return MessageStart }
func (MessageDeltaData) kind() string      { return MessageDelta }
func (MessageThinkingData) kind() string   { return MessageThinking }
func (MessageCallData) kind() string       { return MessageCall }
func (MessageArgumentsData) kind() string  { return MessageArguments }
func (MessageRetryData) kind() string      { return MessageRetry }
func (MessageEndData) kind() string        { return MessageEnd }
func (ToolStartedData) kind() string       { return ToolStarted }
func (ToolProgressData) kind() string      { return ToolProgress }
func (ToolFinishedData) kind() string      { return ToolFinished }
func (EntryAddedData) kind() string        { return EntryAdded }
func (SessionChangedData) kind() string    { return SessionChanged }
func (SessionBranchedData) kind() string   { return SessionBranched }
func (SessionOpenedData) kind() string     { return SessionOpened }
func (SessionClosedData) kind() string     { return SessionClosed }
func (SessionCompactingData) kind() string { return SessionCompacting }
func (FileChangedData) kind() string       { return FileChanged }
func (TimerTickData) kind() string         { return TimerTick }
func (SubagentStartedData) kind() string   { return SubagentStarted }
func (SubagentFinishedData) kind() string  { return SubagentFinished }
func (JobStartedData) kind() string        { return JobStarted }
func (JobFinishedData) kind() string       { return JobFinished }
func (WorktreeCreatedData) kind() string   { return WorktreeCreated }
func (HookStartedData) kind() string       { return HookStarted }
func (HookFinishedData) kind() string      { return HookFinished }
func (PluginLogData) kind() string         { return PluginLog }
func (PluginNotifyData) kind() string      { return PluginNotify }
func (PluginVetoData) kind() string        { return PluginVeto }
