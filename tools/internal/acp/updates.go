package acp

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// conversation is one of the editor's sessions.
type conversation struct {
	workspace *workspace
	// id is that of the session which the conversation began with.
	id sdk.SessionId
	// current is that session, until a command goes on in another, as carrying out a plan afresh does.
	current atomic.Pointer[core.Session]
	// life ends when the editor closes the session, or goes.
	life context.Context
	end  context.CancelFunc

	// stale asks for a refresh, which the host's listener may not do itself.
	stale chan struct{}
	// refreshing guards told.
	refreshing sync.Mutex
	told       state

	// mu guards the rest, and keeps updates in order.
	mu sync.Mutex
	// announced is set once the editor has had the reply that opened the session. Zed drops earlier updates.
	announced bool
	// prompts counts those that have no reply yet.
	prompts int
	// waiting holds the notices that the editor could not have shown yet.
	waiting []notice
	// message and compaction are the IDs of the reply and of the summary that are being written.
	message    sdk.MessageId
	compaction sdk.CompactionId
	// running holds the calls that have no result yet, and uses counts how often each of the model's IDs has come.
	running map[callKey]*runningCall
	uses    map[string]int
}

func newConversation(w *workspace, session *core.Session) *conversation {
	c := &conversation{
		workspace: w,
		id:        sdk.SessionId(session.ID()),
		stale:     make(chan struct{}, 1),
		running:   map[callKey]*runningCall{},
		uses:      map[string]int{},
	}
	c.current.Store(session)
	c.life, c.end = context.WithCancel(w.server.life)
	return c
}

func (c *conversation) session() *core.Session { return c.current.Load() }

func (c *conversation) client() *sdk.ClientCapabilities { return c.workspace.server.client.Load() }

// send tells the editor of something. That fails only once the editor has gone.
func (c *conversation) send(update sdk.SessionUpdate) {
	_ = c.workspace.server.conn.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: c.id, Update: update})
}

func newMessageID() sdk.MessageId { return sdk.MessageId(rand.Text()) }

func agentText(id sdk.MessageId, text string) sdk.SessionUpdate {
	update := sdk.UpdateAgentMessageText(text)
	update.AgentMessageChunk.MessageId = &id
	return update
}

func agentThought(id sdk.MessageId, text string) sdk.SessionUpdate {
	update := sdk.UpdateAgentThoughtText(text)
	update.AgentThoughtChunk.MessageId = new(id + "-thought")
	return update
}

// show turns an event of the session, or of one of its subagents, into updates.
func (c *conversation) show(e event.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch d := e.Data.(type) {
	case event.ToolStartedData:
		c.callStarted(e.Session, d.Call)
	case event.ToolProgressData:
		c.callProgressed(callKey{e.Session, d.ID}, d.Text)
	case event.ToolFinishedData:
		c.callFinished(e.Session, d)
	case event.WarningData:
		c.noticeLocked(sdk.NoticeSeverityWarning, d.Message)
	case event.PluginNotifyData:
		c.noticeLocked(sdk.NoticeSeverityInfo, d.Plugin+": "+strings.Trim(d.Title+": "+d.Body, ": "))
	case event.PluginVetoData:
		if d.Point == "reply" || d.Point == "continuation" { // the others become a call's or the prompt's error
			c.noticeLocked(sdk.NoticeSeverityInfo, d.Plugin+": "+d.Reason)
		}
	case event.SessionChangedData, event.MountedData:
		c.markStale()
	default:
		if e.Session == c.session().ID() { // a subagent's words reach the editor as its report
			c.showOwn(e.Data)
		}
	}
}

func (c *conversation) showOwn(data event.Data) {
	switch d := data.(type) {
	case event.MessageStartData:
		c.endCompaction(sdk.CompactionStatusFailed)
		c.message = newMessageID()
	case event.MessageDeltaData:
		c.send(agentText(c.message, d.Text))
	case event.MessageThinkingData:
		c.send(agentThought(c.message, d.Text))
	case event.MessageRetryData: // what was sent cannot be taken back
		c.noticeLocked(sdk.NoticeSeverityWarning, fmt.Sprintf("%s; the reply starts over (%d of %d)", d.Message, d.Attempt, d.Of))
		c.message = newMessageID()
	case event.SessionCompactingData:
		c.startCompaction()
	case event.EntryAddedData:
		if d.Type == string(sessionlog.CompactionEntry) {
			c.endCompaction(sdk.CompactionStatusCompleted)
		}
	case event.SessionBranchedData:
		c.noticeLocked(sdk.NoticeSeverityInfo, "The model no longer sees the last part of what is shown here.")
	case event.TurnErrorData:
		if c.prompts == 0 && !d.Interrupted { // a turn that a job or a hook began has no reply to carry it
			c.send(agentText(newMessageID(), "\n\n"+plain.Text(d.Message)+"\n\n"))
		}
	}
}

func (c *conversation) startCompaction() {
	if session := c.client().Session; session == nil || session.Compaction == nil {
		c.noticeLocked(sdk.NoticeSeverityInfo, "Summarising the conversation.")
		return
	}
	c.endCompaction(sdk.CompactionStatusFailed)
	c.compaction = sdk.CompactionId(rand.Text())
	c.sendCompaction(sdk.CompactionStatusInProgress)
}

func (c *conversation) endCompaction(status sdk.CompactionStatus) {
	if c.compaction != "" {
		c.sendCompaction(status)
		c.compaction = ""
	}
}

func (c *conversation) sendCompaction(status sdk.CompactionStatus) {
	c.send(sdk.SessionUpdate{CompactionUpdate: &sdk.SessionCompactionUpdate{CompactionId: c.compaction, Status: status}})
}

// notice is a remark of kcode's own, which the model does not see.
type notice struct {
	severity sdk.NoticeSeverity
	text     string
}

func (c *conversation) notice(severity sdk.NoticeSeverity, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noticeLocked(severity, text)
}

func (c *conversation) noticeLocked(severity sdk.NoticeSeverity, text string) {
	const maxWaiting = 100
	if text != "" && len(c.waiting) < maxWaiting {
		c.waiting = append(c.waiting, notice{severity, plain.Text(text)})
	}
	c.sendNotices()
}

// sendNotices sends those that wait, if the editor can show them now. One that knows no notices gets
// them as text, for which it has a place only during a prompt.
func (c *conversation) sendNotices() {
	session := c.client().Session
	knowsNotices := session != nil && session.Notices != nil
	if c.prompts == 0 && (!knowsNotices || !c.announced) {
		return
	}
	for _, n := range c.waiting {
		if !knowsNotices {
			c.send(agentText(newMessageID(), "\n\n> kcode: "+strings.ReplaceAll(n.text, "\n", "\n> ")+"\n\n"))
			continue
		}
		title, rest, more := strings.Cut(n.text, "\n")
		update := &sdk.SessionUpdateNotice{Severity: n.severity, Title: title}
		if more {
			update.Description = &rest
		}
		c.send(sdk.SessionUpdate{Notice: update})
	}
	c.waiting = nil
}
