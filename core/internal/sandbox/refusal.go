package sandbox

import (
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/permission"
)

// Weight says how much a refusal matters to the program's work.
type Weight int

// The weights.
const (
	// Aside is worth a remark if the program fails, which it most likely does for another reason.
	Aside Weight = iota
	// Suspect is to blame if the program fails: a read, or a write outside the project.
	Suspect
	// Grave spoils the work even if the program ends well: a change to the project, or a host.
	Grave
)

// Refusal is something that a program was not let do.
type Refusal struct {
	// Deed is a phrase such as "read .env". Reason is a clause.
	Deed, Reason string
	// Rules would allow it. There may be none.
	Rules  []string
	Weight Weight
	// Name is that of the file, if there is one.
	Name string
	// Read says that it was only to read that file.
	Read bool

	// kind is shared by the refusals that one answer would have allowed, where one of them stands for all.
	kind string
}

func (r Refusal) String() string {
	text := "the sandbox refused to " + r.Deed + ": " + r.Reason
	if len(r.Rules) > 0 {
		text += "; the rule " + strings.Join(r.Rules, " with ") + " would allow it"
		if r.kind == coversEdits {
			text += ", and the mode accept-edits all such changes"
		}
	}
	return text
}

// maxRefusals bounds those of each weight that are noted until they are taken.
const maxRefusals = 20

// refusals are guarded by the judge's lock.
type refusals struct {
	noted  []Refusal
	counts [Grave + 1]int
}

func (j *judge) refuse(m matter, decision permission.Decision, why error) {
	refusal := Refusal{Deed: m.deed, Reason: why.Error(), Weight: Suspect, Name: m.name, Read: m.read}
	if decision.Outcome == permission.Ask {
		refusal.Rules = decision.Rules
	}
	if m.covers == coversEdits || m.covers == coversHistory {
		refusal.kind = m.covers
	}
	switch {
	case m.incidental && m.name != ".netrc":
		return
	case m.incidental:
		refusal.Weight, refusal.Reason = Aside, "it holds logins"
	case m.grave:
		refusal.Weight = Grave
	}
	j.record(refusal)
}

func (j *judge) record(refusal Refusal) {
	j.mu.Lock()
	same := func(r Refusal) bool { return r.Deed == refusal.Deed || r.kind != "" && r.kind == refusal.kind }
	fresh := j.counts[refusal.Weight] < maxRefusals && !slices.ContainsFunc(j.noted, same)
	if fresh {
		j.noted = append(j.noted, refusal)
		j.counts[refusal.Weight]++
	}
	j.mu.Unlock()
	if fresh && j.onRefusal != nil {
		j.onRefusal(refusal)
	}
}

// TakeRefusals returns what the program has been refused since it was last called, each thing once, the gravest first.
func (r *Run) TakeRefusals() []Refusal {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.noted
	r.refusals = refusals{}
	slices.SortStableFunc(taken, func(a, b Refusal) int { return int(b.Weight - a.Weight) })
	return taken
}
