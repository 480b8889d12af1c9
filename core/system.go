package core

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/internal/paths"
	"kcode.invalid/kcode.git/core/internal/prompt"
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
	place.Environ = s.host.Environ()
	place.Claude = p.UserFolder(".claude", s.host.Getenv("CLAUDE_CONFIG_DIR"))
	place.Codex = p.UserFolder(".codex", s.host.Getenv("CODEX_HOME"))
	if outer := p.Enclosing(); len(outer) > 0 {
		place.Enclosing, place.Parent = outer[len(outer)-1].Root, filepath.Dir(p.Root)
	}
	// Outside the home folder, as in /tmp, anybody may have put a file above the project.
	outermost := cmp.Or(place.Enclosing, p.Root)
	if _, atHome := paths.Inside(p.UserFiles(), outermost); atHome {
		for dir := outermost; dir != p.UserFiles(); {
			dir = filepath.Dir(dir)
			place.Above = slices.Insert(place.Above, 0, dir)
		}
	}
	return place
}

func (s *Session) forgetInstructions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instructions = nil
}

// SystemPrompt returns what the model would be told at the start of the next turn.
// It is for kcode's own modules, and may change in any release.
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
	ofTools := map[string]string{}
	for _, t := range o.tools {
		maps.Copy(ofTools, t.Sections)
	}
	style, _ := s.host.findStyle(s.style())
	parts := []string{sections.Join(ofTools), style.Prompt, s.environment(), s.skillsPrompt(ctx, o), read.project}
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
