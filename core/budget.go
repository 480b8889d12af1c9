package core

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/internal/toolbudget"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/plain"
)

// refusals is what model services have refused of a session's tools. It is replaced, never changed.
type refusals struct {
	names map[string]bool
	all   bool
}

// maxRefusals is how many tools are left out one by one, each for a request, before all are.
const maxRefusals = 5

// toolBudget returns the settings' budget, or a tenth of a window too small for it.
func (s *Session) toolBudget(info model.Info) toolbudget.Budget {
	settings := s.host.Config().ToolSearch
	s.mu.Lock()
	defer s.mu.Unlock()
	return toolbudget.Budget{
		Bytes: budgetBytes(settings.ToolTokens, info), Always: settings.AlwaysOffer,
		Refused: s.refused.names, RefusedAll: s.refused.all,
	}
}

func budgetBytes(tokens int, info model.Info) int {
	if info.Window > 0 {
		tokens = min(tokens, info.Window/10)
	}
	return tokens * model.BytesPerToken
}

// deferredSkills returns all the skills if their list is past its budget, and otherwise none.
func (s *Session) deferredSkills(info model.Info) (skills []toolbudget.Skill) {
	size := 0
	for _, skill := range s.host.skills() {
		size += len(skill.Name) + len(skill.Description) + len("- : \n")
		skills = append(skills, toolbudget.Skill{Name: skill.Name, Description: skill.Description})
	}
	if size <= budgetBytes(s.host.Config().ToolSearch.SkillTokens, info) {
		return nil
	}
	return skills
}

// deferredSkillsNote stands in the system prompt for the list of skills. It names them if that is short.
func deferredSkillsNote(skills []toolbudget.Skill) string {
	const mostNames = 3000
	note := fmt.Sprintf("There are %d, too many to describe here. Before a task that one may cover, look for it with %s.\n",
		len(skills), toolbudget.SearchName)
	var names []string
	for _, skill := range skills {
		names = append(names, skill.Name)
	}
	if list := strings.Join(names, ", "); len(list) <= mostNames {
		note += "Their names: " + list + "\n"
	}
	return note
}

// deferRefusedTools takes out of the offer what made a service refuse a request, and reports whether there was
// any. The model can still find and call those tools, so no definition can break a session.
func (t *turn) deferRefusedTools(ctx context.Context, failure error) bool {
	overflow := errors.Is(failure, model.ErrOverflow)
	if !overflow && !errors.Is(failure, model.ErrBadRequest) {
		return false
	}
	var names, sources []string
	size := 0
	for _, spec := range t.offer.specs {
		names = append(names, spec.Name)
		if offered := t.offer.tools[spec.Name]; toolbudget.Deferrable(offered) {
			sources = append(sources, offered.Source)
			size += toolbudget.Size(offered)
		}
	}
	said := plain.Clip(failure.Error(), 300)
	refused := t.toolBudget(t.offer.model)
	next := refusals{names: map[string]bool{}}
	maps.Copy(next.names, refused.Refused)
	blamed := toolbudget.Blamed(failure.Error(), names)
	switch {
	case size == 0:
		return false
	case overflow && size < t.window().Tokens()*model.BytesPerToken: // a summary frees more
		return false
	case !overflow && blamed < 0 && !toolbudget.Concerns(failure.Error()):
		return false
	case !overflow && blamed >= 0 && !toolbudget.Deferrable(t.offer.tools[names[blamed]]):
		return false
	case !overflow && blamed >= 0 && len(next.names) < maxRefusals:
		culprit := t.offer.tools[names[blamed]]
		next.names[culprit.Name] = true
		t.host.Warn(ctx, "the model service refused the tool %s of %s, so it is left out, and reached through %s: %s",
			culprit.Name, culprit.Source, toolbudget.SearchName, said)
	default:
		next.all = true
		t.host.Warn(ctx, "the model service refused the request, so the tools of %s are left out, and reached through %s: %s",
			plain.Clip(strings.Join(slices.Compact(sources), ", "), 200), toolbudget.SearchName, said)
	}
	t.mu.Lock()
	t.refused = next
	t.mu.Unlock()
	t.offer = t.fitOffer(t.offer.proposed, t.offer.model)
	return true
}
