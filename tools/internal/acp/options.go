package acp

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
)

// state is what the editor shows around a conversation.
type state struct {
	mode     permission.Mode
	options  []sdk.SessionConfigOption
	commands []sdk.AvailableCommand
	title    string
	usage    sdk.SessionUsageUpdate
}

// The IDs of the options, and the value that leaves the effort to the service.
const (
	modeOption    = "mode"
	modelOption   = "model"
	effortOption  = "effort"
	defaultEffort = "default"
)

func modes() []sdk.SessionMode {
	mode := func(id permission.Mode, name, description string) sdk.SessionMode {
		return sdk.SessionMode{Id: sdk.SessionModeId(id), Name: name, Description: &description}
	}
	return []sdk.SessionMode{
		mode(permission.Default, "Default", "Asks before it changes anything"),
		mode(permission.AcceptEdits, "Accept edits", "Changes the project's files without asking"),
		mode(permission.Plan, "Plan", "Only looks, and changes nothing"),
		mode(permission.Bypass, "Bypass", "Asks about nothing; deny rules still hold"),
	}
}

// announceAfterReply returns what the reply that opens a session holds, and has the rest sent after it.
// request is the context of that request, which the SDK ends once it has written the reply.
func (c *conversation) announceAfterReply(request context.Context) (*sdk.SessionModeState, []sdk.SessionConfigOption) {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	status := c.session().Status()
	c.told = state{mode: status.Mode, options: c.options(status)}
	context.AfterFunc(request, func() {
		c.mu.Lock()
		first := !c.announced
		c.announced = true
		c.sendNotices()
		c.mu.Unlock()
		c.markStale()
		if first {
			c.keepFresh()
		}
	})
	return &sdk.SessionModeState{AvailableModes: modes(), CurrentModeId: sdk.SessionModeId(status.Mode)}, c.told.options
}

func (c *conversation) markStale() {
	select {
	case c.stale <- struct{}{}:
	default:
	}
}

// keepFresh refreshes whenever something has changed, until the conversation ends.
func (c *conversation) keepFresh() {
	// The first list of commands should have those of the plugins, unless these are slow to load.
	soon, cancel := context.WithTimeout(c.life, 500*time.Millisecond)
	_ = c.workspace.host.Ready(soon) // a prompt reports any fault
	cancel()
	for {
		select {
		case <-c.life.Done():
			return
		case <-c.stale:
			c.refresh()
		}
	}
}

// refresh tells the editor what has changed around the conversation, and returns the options.
func (c *conversation) refresh() []sdk.SessionConfigOption {
	c.refreshing.Lock()
	defer c.refreshing.Unlock()
	status := c.session().Status()
	was := c.told
	now := state{status.Mode, c.options(status), c.commands(), plain.Line(status.Title), c.usage(status)}
	c.told = now
	if now.mode != was.mode {
		c.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.mode)}})
	}
	if !reflect.DeepEqual(now.options, was.options) {
		c.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: now.options}})
	}
	if !reflect.DeepEqual(now.commands, was.commands) {
		c.send(sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: now.commands}})
	}
	if now.title != was.title {
		c.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(now.title)}})
	}
	if now.usage.Used > 0 && !reflect.DeepEqual(now.usage, was.usage) {
		c.send(sdk.SessionUpdate{UsageUpdate: new(now.usage)})
	}
	return now.options
}

func (c *conversation) usage(status core.Status) sdk.SessionUsageUpdate {
	// Where the model's window is unknown, the size at which the conversation is summarised is the limit.
	const usualLimit = 100_000
	size := cmp.Or(status.Window, c.workspace.host.Config().Compaction.AutoCompactTokens, usualLimit)
	usage := sdk.SessionUsageUpdate{Used: int64(status.Context), Size: int64(size)}
	if status.Usage.Cost > 0 {
		usage.Cost = &sdk.Cost{Amount: status.Usage.Cost, Currency: "USD"}
	}
	return usage
}

func (c *conversation) options(status core.Status) []sdk.SessionConfigOption {
	var modeChoices []sdk.SessionConfigSelectOption
	for _, m := range modes() {
		choice := sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.Id), Name: m.Name, Description: m.Description}
		modeChoices = append(modeChoices, choice)
	}
	options := []sdk.SessionConfigOption{
		selectOption(modeOption, "Mode", sdk.SessionConfigOptionCategoryMode, string(status.Mode), modeChoices),
	}
	if status.Model == "" {
		return options
	}
	var models []string
	for _, info := range c.workspace.host.Providers().Models() {
		models = append(models, info.Name)
	}
	if !slices.Contains(models, status.Model) {
		models = slices.Insert(models, 0, status.Model)
	}
	efforts := choices(append([]string{defaultEffort}, model.Efforts()...))
	return append(options,
		selectOption(modelOption, "Model", sdk.SessionConfigOptionCategoryModel, status.Model, choices(models)),
		selectOption(effortOption, "Effort", sdk.SessionConfigOptionCategoryThoughtLevel, cmp.Or(status.Effort, defaultEffort), efforts),
	)
}

func choices(values []string) (all []sdk.SessionConfigSelectOption) {
	for _, value := range values {
		all = append(all, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(value), Name: plain.Line(value)})
	}
	return all
}

func selectOption(
	id sdk.SessionConfigId, name string, category sdk.SessionConfigOptionCategory, current string, all []sdk.SessionConfigSelectOption,
) sdk.SessionConfigOption {
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Type: "select", Id: id, Name: name, Category: &category, CurrentValue: sdk.SessionConfigValueId(current),
		Options: sdk.SessionConfigSelectOptions{Ungrouped: new(sdk.SessionConfigSelectOptionsUngrouped(all))},
	}}
}

// isTheEditors reports whether a command's work is the editor's: it decides which session a thread
// shows, and how the user signs in.
func isTheEditors(c core.Command) bool {
	return c.Source == "commands" && slices.Contains([]string{"new", "resume", "fork", "login"}, c.Name)
}

func (c *conversation) commands() []sdk.AvailableCommand {
	available := []sdk.AvailableCommand{}
	for _, slash := range slices.DeleteFunc(slices.Clone(c.workspace.host.Commands()), isTheEditors) {
		one := sdk.AvailableCommand{Name: slash.Name, Description: plain.Line(slash.Description)}
		if slash.Hint != "" {
			one.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: plain.Line(slash.Hint)}}
		}
		available = append(available, one)
	}
	return available
}

// SetSessionMode is the older way to set the option "mode".
func (s *server) SetSessionMode(_ context.Context, req sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := s.setOption(req.SessionId, modeOption, string(req.ModeId))
	return sdk.SetSessionModeResponse{}, err
}

// SetSessionConfigOption takes effect at once, also during a turn.
func (s *server) SetSessionConfigOption(
	_ context.Context, req sdk.SetSessionConfigOptionRequest,
) (sdk.SetSessionConfigOptionResponse, error) {
	if req.ValueId == nil {
		return sdk.SetSessionConfigOptionResponse{}, invalid("kcode has no option that is on or off")
	}
	options, err := s.setOption(req.ValueId.SessionId, req.ValueId.ConfigId, string(req.ValueId.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: options}, err
}

func (s *server) setOption(id sdk.SessionId, option sdk.SessionConfigId, value string) ([]sdk.SessionConfigOption, error) {
	c, err := s.conversation(id)
	if err != nil {
		return nil, err
	}
	switch {
	case option == modeOption:
		err = c.session().SetMode(permission.Mode(value))
	case option == modelOption:
		err = c.session().SetModel(value)
	case option == effortOption && value == defaultEffort:
		err = c.session().SetEffort("")
	case option == effortOption:
		err = c.session().SetEffort(value)
	default:
		err = fmt.Errorf("there is no option %q; there are mode, model and effort", option)
	}
	if err != nil {
		return nil, invalid("%v", err)
	}
	return c.refresh(), nil
}
