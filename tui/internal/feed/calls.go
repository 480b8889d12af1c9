package feed

import (
	"encoding/json"
	"slices"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// callKey names a call. Its ID alone does not, since two models may choose the same one.
type callKey struct{ session, id string }

// runningCall is a call and the block that shows it, which for a nested call is its outermost caller's.
type runningCall struct {
	call  *transcript.Call
	block *transcript.Block
}

// plannedCall is a call that the last reply asked for, and its block once it has started.
type plannedCall struct {
	id    string
	block *transcript.Block
}

// Agent is a subagent that works in the background. The call that started it is shown as running until it ends.
type Agent struct {
	Name string
	runningCall
	key   callKey
	began time.Time
}

// Doing describes the subagent's latest call.
func (a Agent) Doing() string {
	if n := len(a.call.Children); n > 0 {
		return a.call.Children[n-1].Title() + " " + a.call.Children[n-1].Subject()
	}
	return "starting"
}

// ApplyCall shows an event about a call or a subagent. For an event of a subagent's session, above is the
// ID of that session's parent.
func (f *Feed) ApplyCall(e event.Event, above string) {
	switch d := e.Data.(type) {
	case event.ToolStartedData:
		f.startCall(callKey{e.Session, d.ID}, d, above)
	case event.SubagentStartedData:
		if d.Background {
			f.startAgent(callKey{e.Session, d.ID}, d)
		}
	case event.SubagentFinishedData:
		f.endAgent(d)
	case event.ToolProgressData:
		if r, ok := f.foreground(callKey{e.Session, d.ID}); ok {
			r.call.Progress(d.Text)
			r.block.Changed()
		}
	case event.ToolFinishedData:
		f.endCall(callKey{e.Session, d.ID}, d, above)
	}
}

// foreground finds a running call, unless it stands for a subagent in the background.
func (f *Feed) foreground(key callKey) (runningCall, bool) {
	r, known := f.running[key]
	return r, known && !slices.ContainsFunc(f.Agents, func(a Agent) bool { return a.call == r.call })
}

func (f *Feed) endCall(key callKey, d event.ToolFinishedData, above string) {
	r, ok := f.foreground(key)
	if !ok {
		return
	}
	delete(f.running, key)
	r.call.SetArgs(d.Args)
	r.call.Diff, r.call.ExitCode, r.call.Duration = d.Diff, d.ExitCode, millis(d.DurationMS)
	r.call.Finish(d.Text, d.Structured, d.IsError, d.Denied)
	if above == "" {
		f.readTodos(r.call)
		f.updateDoing()
	}
	r.block.Changed()
}

func (f *Feed) startAgent(key callKey, d event.SubagentStartedData) {
	r, known := f.running[key]
	if !known { // a plugin's call, which belongs to no session
		args, _ := json.Marshal(map[string]string{"name": d.Name, "prompt": d.Prompt})
		call := &transcript.Call{Name: "Subagent", Args: args}
		r = f.track(key, f.Add(&transcript.Block{Kind: transcript.Tool, Call: call}))
	}
	f.Agents = append(f.Agents, Agent{d.Name, r, key, time.Now()})
}

// updateDoing says whether calls of the last reply are running. Their blocks say which.
func (f *Feed) updateDoing() {
	if f.Doing == "Running" && !slices.ContainsFunc(f.planned, plannedCall.running) {
		f.Doing = "Working"
	}
}

func (p plannedCall) running() bool {
	return p.block != nil && p.block.Call.State == transcript.Running
}

func (f *Feed) track(key callKey, block *transcript.Block) runningCall {
	if f.running == nil {
		f.running = map[callKey]runningCall{}
	}
	f.running[key] = runningCall{block.Call, block}
	return f.running[key]
}

func (f *Feed) startCall(key callKey, d event.ToolStartedData, above string) {
	call := &transcript.Call{Tools: f.Tools, Name: d.Tool, Caller: d.Caller, Args: d.Args}
	// A model's call can only be a part of the one that started its session.
	parent, nested := f.running[callKey{key.session, d.Parent}]
	if !nested || call.Caller == tool.ByModel {
		parent, nested = f.running[callKey{above, d.Parent}]
	}
	if nested {
		parent.call.Children = append(parent.call.Children, call)
		f.running[key] = runningCall{call, parent.block}
		parent.block.Changed()
	} else if above == "" {
		f.Doing = "Running"
		f.track(key, f.insertInOrder(key.id, &transcript.Block{Kind: transcript.Tool, Call: call}))
	}
}

// insertInOrder adds a call's block where the reply has it: calls that run side by side start in any order.
func (f *Feed) insertInOrder(id string, block *transcript.Block) *transcript.Block {
	if i := slices.IndexFunc(f.planned, func(s plannedCall) bool { return s.id == id && s.block == nil }); i >= 0 {
		f.planned[i].block = block
		for _, later := range f.planned[i+1:] {
			if later.block != nil {
				return f.Insert(block, later.block)
			}
		}
	}
	return f.Add(block)
}

// endAgent leaves out the report of one that succeeded, which arrives as a message of its own.
func (f *Feed) endAgent(d event.SubagentFinishedData) {
	i := slices.IndexFunc(f.Agents, func(a Agent) bool { return a.Name == d.Name })
	if i < 0 {
		return
	}
	a, failure := f.Agents[i], ""
	f.Agents = slices.Delete(f.Agents, i, i+1)
	if f.running[a.key] == a.runningCall {
		delete(f.running, a.key)
	}
	if d.IsError {
		failure = d.Result
	}
	a.call.Duration = time.Since(a.began)
	a.call.Finish(failure, nil, failure != "", false)
	a.block.Changed()
}

func (f *Feed) readTodos(c *transcript.Call) {
	if todos, ok := c.Todos(); ok {
		f.Todos = todos
	}
}

// RunsCommand reports whether a call is waiting for a shell command.
func (f *Feed) RunsCommand() bool {
	for _, r := range f.running {
		if r.call.RunsCommand() {
			return true
		}
	}
	return false
}
