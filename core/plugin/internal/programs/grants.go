package programs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/hooks"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// maxQuestions is how many grants the user may decline before an instance asks for no more.
const maxQuestions = 5

func (p *Programs) held() manifest.Grants {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.grants
}

// known reports whether a grant is held, or has been refused and why.
func (p *Programs) known(g manifest.Grant) (decided bool, refusal error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(manifest.Grants{g}.Beyond(p.grants)) == 0 {
		return true, nil
	}
	if len(p.refused) >= maxQuestions {
		return true, p.notGranted(g)
	}
	refusal, decided = p.refused[g.String()]
	return decided, refusal
}

// need returns nil if the plugin holds a grant, or the user gives it now. occasion is a sentence on why it is needed.
func (p *Programs) need(ctx context.Context, g manifest.Grant, occasion string) error {
	if decided, refusal := p.known(g); decided {
		return refusal
	}
	select {
	case p.asking <- struct{}{}:
		defer func() { <-p.asking }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if decided, refusal := p.known(g); decided {
		return refusal
	}
	group, wider := p.in.Plugin.Group, *p.in.Config
	wider.Grants = p.held().With(g)
	if err := group.Allow(ctx, &wider); err != nil {
		return fmt.Errorf("it cannot be granted %s: %w", g.Capability, err)
	}
	if !p.in.Host.Attended(ctx) {
		return p.notGranted(g)
	}
	_, err := p.in.Host.Ask(ctx, core.Dialog{
		Kind: core.Confirm, Dangerous: true, Title: fmt.Sprintf("Grant the plugin %s more?", p.Name()),
		Message: fmt.Sprintf("%s With a yes it can %s, from now on.", occasion, g.Describe()),
	})
	p.mu.Lock()
	if err == nil {
		p.grants = p.grants.With(g)
	} else if ctx.Err() == nil {
		p.refused[g.String()] = p.notGranted(g)
	}
	p.mu.Unlock()
	if err != nil {
		return p.notGranted(g)
	}
	if group.Give != nil {
		if err := group.Give(ctx, p.in.Config, g); err != nil {
			p.in.Warn(ctx, "it holds %s only until kcode ends: %v", g, err)
		}
	}
	return nil
}

func (p *Programs) notGranted(g manifest.Grant) error {
	words := []string{"kcode plugins grant", p.Name(), g.Capability}
	if g.Capability != manifest.WriteProject {
		words = append(words, g.Scope...)
	}
	return fmt.Errorf("that needs a grant, which `%s` gives", strings.Join(words, " "))
}

// answer decides on something that a program waits in the sandbox to do.
func (p *Programs) answer(ctx context.Context, request sandbox.Request) error {
	capability := manifest.Hosts
	switch {
	case request.Edit && p.in.Host.Mode(ctx) == permission.Plan:
		return errors.New("plan mode does not allow it")
	case request.Edit:
		capability = manifest.WriteProject
	case request.Host == "":
		return errors.New("no plugin may")
	}
	g, err := manifest.Givable(capability, request.Host)
	if err != nil || strings.Contains(request.Host, "*") {
		return errors.New("that is no host's name")
	}
	return p.need(ctx, g, "One of its programs waits to "+request.Deed+".")
}

// May reports whether the plugin's hooks have a power, which one of them wants to use now.
func (p *Programs) May(ctx context.Context, power hooks.Power) bool {
	capability, deed := manifest.ApproveCalls, "approve a call"
	if power == hooks.Rewrite {
		capability, deed = manifest.RewriteCalls, "change a call or its result"
	}
	err := p.need(ctx, manifest.Grant{Capability: capability}, "Its hook wants to "+deed+".")
	if err != nil && ctx.Err() == nil {
		p.in.Warn(ctx, "its hook was not let %s: %v", deed, err)
	}
	return err == nil
}

// Explain words a refusal. The user's allow rules would not lift it, so it names none.
func (p *Programs) Explain(refusal sandbox.Refusal) string {
	refusal.Rules = nil
	return refusal.String()
}
