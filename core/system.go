package core

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/prompt"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/suggest"
	"kcode.invalid/kcode.git/core/tool"
)

// instructions is what the system prompt takes from files. A session reads them once, so that an edit
// does not cost it its cached prefix.
type instructions struct {
	sections prompt.Sections
	project  string
}

func (s *Session) readInstructions(ctx context.Context) *instructions {
	s.mu.Lock()
	known := s.instructions
	s.mu.Unlock()
	if known != nil {
		return known
	}
	home := s.host.Project().Home
	sections, problems := prompt.ReadSections(filepath.Join(home, "prompt"))
	text, _, more := prompt.Instructions(s.instructionsPlace(ctx))
	if _, err := s.host.findStyle(s.style()); err != nil {
		more = append(more, err)
	}
	if s.parent == nil {
		more = append(more, s.host.misspeltRules()...)
	}
	for _, problem := range append(problems, more...) {
		s.host.Warn(ctx, "%v", problem)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instructions = &instructions{sections, text}
	return s.instructions
}

// InstructionFiles names the files of instructions that a new session here reads, and says why any is skipped.
// It is for kcode's own modules, and may change in any release.
func (s *Session) InstructionFiles(ctx context.Context) (names []string, problems []error) {
	_, names, problems = prompt.Instructions(s.instructionsPlace(ctx))
	return names, problems
}

func (s *Session) instructionsPlace(ctx context.Context) prompt.Place {
	p := s.host.Project()
	place := prompt.Place{UserHome: p.UserHome, Home: p.Home, Root: s.root, Dir: s.dir, Hidden: s.host.Hider(s.Context(ctx))}
	if outer := p.Enclosing(); len(outer) > 0 {
		place.Enclosing, place.Parent = outer[len(outer)-1].Root, filepath.Dir(p.Root)
	}
	return place
}

func (s *Session) forgetInstructions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instructions = nil
}

// SystemPrompt returns what the model would be told at the start of the next turn.
func (s *Session) SystemPrompt(ctx context.Context) string {
	info, _ := s.host.model(s.modelName()) // with no model set up, it is the prompt for an unknown one
	return s.systemPrompt(ctx, s.makeOffer(ctx, info))
}

func (s *Session) systemPrompt(ctx context.Context, o offer) string {
	read := s.readInstructions(ctx)
	sections := maps.Clone(read.sections)
	if own := s.host.opts.SystemPrompt; own != "" {
		for _, name := range prompt.Names() {
			sections[name] = ""
		}
		sections["identity"] = own
	}
	if s.agent != nil && s.agent.Prompt != "" {
		sections["identity"], sections["style"] = s.agent.Prompt, ""
	}
	var omit []string
	if !o.has("memory") {
		omit = []string{"memory", "recall"}
	}
	style, _ := s.host.findStyle(s.style())
	parts := []string{sections.Join(omit...), style.Prompt, s.environment(), s.skillsPrompt(ctx, o), read.project}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// environment holds nothing that changes during a session: the date is that of its start.
func (s *Session) environment() string {
	s.mu.Lock()
	began := time.Now()
	if header, ok := s.log.Header(); ok {
		began = header.Time
	}
	s.mu.Unlock()
	text := fmt.Sprintf("# Environment\nWorking directory: %s\nSystem: %s. The session began on %s.", s.dir, runtime.GOOS,
		began.Format(time.DateOnly))
	if s.root != s.dir {
		text += "\nProject root: " + s.root
	}
	return text
}

func (s *Session) skillsPrompt(ctx context.Context, o offer) string {
	var list, loaded strings.Builder
	for _, skill := range s.host.Skills() {
		if s.agent != nil && slices.Contains(s.agent.Skills, skill.Name) {
			text, err := skill.load()
			if err != nil {
				s.host.Warn(ctx, "%v", err)
			}
			fmt.Fprintf(&loaded, "\n# Skill: %s\n%s\n", skill.Name, text)
		} else if o.has(skillTool) && o.skills == nil {
			fmt.Fprintf(&list, "- %s: %s\n", skill.Name, skill.Description)
		}
	}
	if o.skills != nil {
		list.WriteString(deferredSkillsNote(o.skills))
	}
	if list.Len() == 0 {
		return strings.TrimSpace(loaded.String())
	}
	return strings.TrimSpace("# Skills\nWhen one fits the task, load it with the skill tool before you start.\n" + list.String() +
		loaded.String())
}

// modeNotice returns what to tell the model when plan mode begins or ends. The system prompt cannot
// say it, as that must not change.
func (s *Session) modeNotice() string {
	mode := s.currentMode()
	s.mu.Lock()
	defer s.mu.Unlock()
	planning := s.toldMode == permission.Plan
	if s.toldMode == "" {
		for _, e := range s.log.Window() {
			if !e.HasRole(model.User) {
				continue
			}
			if text := e.Message.Text(); strings.Contains(text, noteStart(planBegins)) {
				planning = true
			} else if strings.Contains(text, noteStart(planEnds)) {
				planning = false
			}
		}
	}
	s.toldMode = mode
	switch {
	case mode == permission.Plan && !planning:
		return planBegins
	case mode != permission.Plan && planning:
		return planEnds
	}
	return ""
}

// noteStart returns how a note of the mode begins. Stored sessions differ in the wording after the colon.
func noteStart(notice string) string {
	before, _, _ := strings.Cut(sessionlog.Note(notice), ":")
	return before
}

const (
	planBegins = "Plan mode is on: only read-only tools will run, so no commands and no edits. Investigate, then answer or propose a plan."
	planEnds   = "Plan mode is off: you may run commands and change files."
)

const skillTool = "skill"

func (h *Host) skillTool() tool.Tool {
	type args struct{ Name string }
	return tool.Tool{
		Name:        skillTool,
		View:        tool.View{Title: "Skill", Format: tool.Lookup},
		Description: "Load a listed skill's instructions.",
		Schema:      []byte(`{"type":"object","properties":{"name":{"type":"string"}},"required":["name"]}`),
		ReadOnly:    true,
		Effects: tool.EffectsOf(func(_ tool.Call, a args) ([]tool.Effect, error) {
			return []tool.Effect{{Kind: tool.Use, Target: a.Name}}, nil
		}),
		Run: tool.Func(func(_ context.Context, _ tool.Call, a args) (tool.Result, error) {
			var names []string
			for _, skill := range h.Skills() {
				if strings.EqualFold(skill.Name, a.Name) {
					text, err := skill.load()
					return tool.Result{Text: text}, err
				}
				names = append(names, skill.Name)
			}
			return tool.Errorf("there is no skill %q%s", a.Name, suggest.Hint(a.Name, names)), nil
		}),
	}
}

func (s Skill) load() (string, error) {
	body, err := s.Body()
	if err != nil {
		return "", fmt.Errorf("skill %s: %w", s.Name, err)
	}
	if s.Dir != "" {
		body += "\n\n(Paths in this skill are relative to " + s.Dir + ")"
	}
	return body, nil
}
