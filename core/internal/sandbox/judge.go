package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/internal/netscope"
	"kcode.invalid/kcode.git/core/internal/sandbox/internal/policy"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/tool"
)

// judge gives or refuses the permissions that one program needs. The rules and the mode come first, then
// the answers that the user has given for this program, and last a question.
type judge struct {
	profile Profile
	policy  *policy.Policy
	// asking is held while a question is open, so that those which wait behind it can use its answer.
	asking    chan struct{}
	onRefusal func(Refusal)

	mu sync.Mutex
	// answers holds nil for a yes, by what it covers.
	answers map[string]error
	// withheld tells of logins that the program was not shown. It matters only once the program reaches a host.
	withheld *Refusal
	refusals
	clock
}

func newJudge(profile Profile, areas *policy.Areas) *judge {
	j := &judge{profile: profile, asking: make(chan struct{}, 1), answers: map[string]error{}}
	rules, _ := j.rules()
	j.policy = policy.New(areas, rules)
	return j
}

// rules returns those that hold now.
func (j *judge) rules() (*access.Judge, permission.Mode) {
	engine, mode := j.profile.Permissions()
	return engine.ForCommands().For(tool.Call{Root: j.profile.Root}), mode
}

// permit decides on all that a system call needs, and then lets undo keep what it would change.
func (j *judge) permit(ctx context.Context, action policy.Action) bool {
	for _, need := range action.Needs {
		if need.Class == policy.Index || need.Class == policy.Output || action.From == "" && j.mayMake(need) {
			continue
		}
		if m := j.matterOf(need); m.decide(j.rules()).Outcome != permission.Allow && !j.settle(ctx, m) {
			return false
		}
	}
	if action.From != "" && j.profile.BeforeMove != nil && isKeptAsMove(action.Needs) {
		return j.keep(ctx, action.To, j.profile.BeforeMove(action.From, action.To))
	}
	// A file that is moved into build output from elsewhere is no build's work.
	byBuild := len(policy.Strict(action.Needs)) == 0
	for _, need := range action.Needs {
		j.announceCommit(need)
		if isKept(need) && !j.keep(ctx, need.Path, j.announce(need, byBuild)) {
			return false
		}
	}
	return true
}

// announce lets undo keep a copy.
func (j *judge) announce(need policy.Need, byBuild bool) error {
	switch {
	case byBuild && j.profile.BeforeBuild != nil:
		err := j.profile.BeforeBuild(need.Path)
		if errors.Is(err, tool.ErrTooLargeToKeep) && policy.IsCompiled(need.Path) {
			return nil // a large program is not worth a question at each build, and undo names it
		}
		return err
	case !byBuild && j.profile.BeforeChange != nil:
		return j.profile.BeforeChange(need.Path)
	}
	return nil
}

// announceCommit shows undo the index while HEAD is still the old one. `git commit -a` replaces the index only after
// it has moved HEAD, so undo would miss the commit, and stage its reverse.
func (j *judge) announceCommit(need policy.Need) {
	if need.Class == policy.History && filepath.Base(need.Path) == "COMMIT_EDITMSG" && j.profile.BeforeChange != nil {
		_ = j.profile.BeforeChange(filepath.Join(filepath.Dir(need.Path), "index")) // it fails again if git does change the index
	}
}

func (j *judge) mayMake(need policy.Need) bool {
	return need.Op == policy.Create && need.Dir && need.Class != policy.Restricted && slices.Contains(j.profile.Mkdir, need.Path)
}

// isKept reports whether undo is to hear of a use. It takes back neither commits nor what is written to a device.
func isKept(need policy.Need) bool {
	special := func(dir string) bool { return strings.HasPrefix(need.Path, dir) }
	return need.Op != policy.Read && need.Op != policy.Touch && need.Class != policy.History &&
		!special("/dev/") && !special("/proc/") && !special("/sys/")
}

// isKeptAsMove reports whether undo is to hear of a rename as a whole. A folder takes any repository in it along,
// and undo would break that if it brought back only the files that it keeps.
func isKeptAsMove(needs []policy.Need) (changes bool) {
	if slices.ContainsFunc(needs, func(need policy.Need) bool { return need.Dir && isKept(need) }) {
		return true
	}
	for _, need := range needs {
		if need.Op != policy.Read && !isKept(need) {
			return false
		}
		changes = changes || need.Op != policy.Read
	}
	return changes
}

// keep reports whether a change may go ahead, given what came of keeping a copy.
func (j *judge) keep(ctx context.Context, path string, err error) bool {
	if err == nil {
		return true
	}
	m := matter{deed: "change " + j.short(path) + " with no copy kept", covers: "large", grave: true}
	m.reason = "the file is too large to keep, so /undo could not bring it back"
	m.decide = func(_ *access.Judge, mode permission.Mode) permission.Decision {
		switch {
		case !errors.Is(err, tool.ErrTooLargeToKeep):
			return permission.Decision{Outcome: permission.Deny, Reason: err.Error()}
		case mode == permission.Bypass:
			return permission.Decision{Outcome: permission.Allow}
		}
		return permission.Decision{Outcome: permission.Ask}
	}
	return j.settle(ctx, m)
}

// permitConnect decides on HOST:PORT, or on unix: and a path.
func (j *judge) permitConnect(ctx context.Context, target string) bool {
	if !j.settle(ctx, connecting(target)) {
		return false
	}
	j.recordWithheld()
	return true
}

// permitHost decides on a name for the proxy. Only a name that is spelled out may lead into a private
// network, and only an address or localhost to this machine.
func (j *judge) permitHost(ctx context.Context, target string) (netscope.Scope, bool) {
	if !j.permitConnect(ctx, target) {
		return 0, false
	}
	host, _, _ := net.SplitHostPort(target) // the proxy has joined them
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return netscope.Local, true
	}
	rules, _ := j.rules()
	if connecting("any-"+target).decide(rules, permission.Default).Outcome == permission.Allow {
		return netscope.Public, true // the rule has a wildcard
	}
	return netscope.Private, true
}

func (j *judge) recordWithheld() {
	j.mu.Lock()
	withheld := j.withheld
	j.mu.Unlock()
	if withheld != nil {
		j.record(*withheld)
	}
}

// settle decides on a matter, with a question if need be, and notes a refusal.
func (j *judge) settle(ctx context.Context, m matter) bool {
	decision, err := j.answer(ctx, m)
	if err != nil && ctx.Err() == nil {
		j.refuse(m, decision, err)
	}
	return err == nil
}

var errNobody = errors.New("nobody is here to approve it")

func (j *judge) answer(ctx context.Context, m matter) (permission.Decision, error) {
	decision, known, err := j.lookUp(m)
	if known {
		return decision, err
	}
	if j.profile.Ask == nil || m.incidental {
		return decision, errNobody
	}
	defer j.stopClock()()
	select {
	case j.asking <- struct{}{}:
		defer func() { <-j.asking }()
	case <-ctx.Done():
		return decision, ctx.Err()
	}
	if decision, known, err = j.lookUp(m); known {
		return decision, err
	}
	request := Request{Deed: m.deed, Reason: m.reason, Rules: decision.Rules, Early: m.early}
	if decision.ByRule {
		request.Reason = decision.Reason
	} else {
		request.Edit, request.Host = m.covers == coversEdits, m.host
	}
	request.Recheck = func() (allowed, decided bool) {
		outcome := m.decide(j.rules()).Outcome
		return outcome == permission.Allow, outcome != permission.Ask
	}
	err = j.profile.Ask(ctx, request)
	if ctx.Err() == nil {
		j.remember(m, err)
	}
	return decision, err
}

// lookUp reports whether a matter is decided without a new question, and how.
func (j *judge) lookUp(m matter) (decision permission.Decision, known bool, err error) {
	rules, mode := j.rules()
	decision = m.decide(rules, mode)
	switch {
	case decision.Outcome == permission.Allow:
		return decision, true, nil
	case decision.Outcome == permission.Deny && decision.ByRule:
		return decision, true, errors.New(decision.Reason)
	case mode == permission.Plan:
		decision.Rules = nil
		return decision, true, errors.New("plan mode does not allow it")
	case decision.Outcome == permission.Deny:
		return decision, true, errors.New(decision.Reason)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, key := range []string{m.covers, m.noCovers, m.partOf} {
		if err, known = j.answers[key]; known {
			break
		}
	}
	return decision, known, err
}

func (j *judge) remember(m matter, answer error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.answers[m.covers] = answer
	if answer != nil && m.noCovers != "" {
		j.answers[m.noCovers] = answer
	}
	if answer == nil && m.yesCovers != "" {
		j.answers[m.yesCovers] = nil
	}
}

// clock measures how long a program has waited for the user.
type clock struct {
	waiters int
	since   time.Time
	waited  time.Duration
}

func (j *judge) stopClock() (restart func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.waiters == 0 {
		j.since = time.Now()
	}
	j.waiters++
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.waiters--
		if j.waiters == 0 {
			j.waited += time.Since(j.since)
		}
	}
}

// Waited returns how long the program has waited for answers so far. That time does not count against its limit.
func (r *Run) Waited() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiters > 0 {
		return r.waited + time.Since(r.since)
	}
	return r.waited
}

// enforced is a judge as a system's enforcement sees it.
type enforced struct{ *judge }

func (e enforced) Permit(ctx context.Context, action policy.Action) bool {
	return e.permit(ctx, action)
}

// PermitAtOnce spares a build, which may change thousands of files, a second judgement of each.
func (e enforced) PermitAtOnce(action policy.Action) bool {
	notKept := func(need policy.Need) bool { return e.announce(need, true) != nil }
	return len(policy.Strict(action.Needs)) == 0 && !slices.ContainsFunc(action.Needs, notKept)
}

func (e enforced) Withholds(need policy.Need) bool {
	decision, known, err := e.lookUp(e.matterOf(need))
	if known && err == nil {
		return false
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.withheld = &Refusal{Deed: "read the login in " + e.short(need.Path), Reason: "it is a secret", Rules: decision.Rules, Weight: Aside}
	return true
}

func (e enforced) WouldLoseLogins(need policy.Need) {
	need.Op, need.Class = policy.Read, policy.Secret
	e.record(Refusal{
		Deed: "change " + e.short(need.Path), Reason: "the command has read a copy that lacks its logins, so only `git config` can keep those",
		Rules: e.matterOf(need).decide(e.rules()).Rules, Weight: Grave,
	})
}

func (e enforced) PermitConnect(ctx context.Context, target string) bool {
	return e.permitConnect(ctx, target)
}

func (e enforced) Impossible(deed string) {
	e.record(Refusal{Deed: deed, Reason: "no confined command can", Weight: Aside})
}
