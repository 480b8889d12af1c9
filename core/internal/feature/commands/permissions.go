package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/support/plain"
)

const permissionsUsage = "`/permissions allow RULE` saves a rule for this project, and `deny RULE` or `ask RULE` one for all. " +
	"`/permissions forget RULE` removes it. A rule looks like `fs_edit(src/**)` or `net(proxy.golang.org)`."

func permissions(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	verb, rule, _ := strings.Cut(args, " ")
	verb, rule = strings.ToLower(verb), strings.TrimSpace(rule)
	h := s.Host()
	switch {
	case args == "":
		return say(listRules(ctx, s), nil)
	case rule != "" && verb == "allow":
		return say("Allowed in this project: "+plain.Code(rule)+".", h.SavedRules().Add(rule))
	case rule != "" && (verb == "deny" || verb == "ask"):
		err := changeRules(ctx, h, verb, func(rules []string) []string { return append(without(rules, rule), rule) })
		return say("Added "+plain.Code(rule)+" to `permissions."+verb+"` in "+plain.Code(config.UserFile(h.Project()))+".", err)
	case rule != "" && verb == "forget":
		return say("Forgot "+plain.Code(rule)+".", forgetRule(ctx, s, rule))
	}
	return core.Output{}, fmt.Errorf("%q is not allow, deny, ask or forget, and then a rule such as fs_edit(src/**)", args)
}

func without(rules []string, rule string) []string {
	return slices.DeleteFunc(rules, func(other string) bool { return other == rule })
}

// changeRules edits a list of rules in the user's settings, and puts it in force.
func changeRules(ctx context.Context, h *core.Host, list string, change func([]string) []string) error {
	if err := config.SetList(ctx, config.UserFile(h.Project()), "permissions."+list, change); err != nil {
		return err
	}
	return h.Reload(ctx)
}

func forgetRule(ctx context.Context, s *core.Session, rule string) error {
	h := s.Host()
	forSession, _ := s.AllowedRules().Remove(rule) // that list has no file to fail
	saved, err := h.SavedRules().Remove(rule)
	alsoConfigured := slices.Contains(h.Config().Permissions.Allow, rule)
	if err != nil || (saved || forSession) && !alsoConfigured {
		return err
	}
	configured := func() map[string][]string {
		p := h.Config().Permissions
		return map[string][]string{"allow": p.Allow, "ask": p.Ask, "deny": p.Deny}
	}
	for _, list := range []string{"allow", "ask", "deny"} {
		if !slices.Contains(configured()[list], rule) {
			continue
		}
		err := changeRules(ctx, h, list, func(rules []string) []string { return without(rules, rule) })
		if err == nil && slices.Contains(configured()[list], rule) {
			err = fmt.Errorf("%q still holds, since the project's settings, a variable or a flag give it; remove it there", rule)
		}
		return err
	}
	return fmt.Errorf("%q is no rule of yours; /permissions lists them", rule)
}

// ruleChoices completes the verbs, and the rules that can be forgotten.
func ruleChoices(s *core.Session) []core.Item {
	items := []core.Item{{Label: "allow "}, {Label: "deny "}, {Label: "ask "}}
	p := s.Host().Config().Permissions
	rules := slices.Concat(s.Host().SavedRules().Texts(), p.Allow, p.Ask, p.Deny, s.AllowedRules().Texts())
	for _, rule := range rules {
		items = append(items, core.Item{Label: "forget " + rule})
	}
	return items
}

func listRules(ctx context.Context, s *core.Session) string {
	h := s.Host()
	rows := [][]string{{"Rule", "Effect", "From"}}
	add := func(rule, effect, from string) {
		row := []string{plain.Code(rule), effect, from}
		if !slices.ContainsFunc(rows, func(listed []string) bool { return slices.Equal(listed, row) }) {
			rows = append(rows, row)
		}
	}
	addLoaded := func(rules access.Rules, effect, from string) {
		for _, rule := range rules {
			if file := cmp.Or(rule.Origin(), rule.Root()); file != "" {
				add(rule.String(), effect, plain.Code(file))
			} else {
				add(rule.String(), effect, from)
			}
		}
	}
	engine := h.Permissions(ctx)
	addLoaded(engine.Deny, "deny", "settings")
	addLoaded(engine.Ask, "ask", "settings")
	for _, rule := range h.Config().Permissions.Allow {
		add(rule, "allow", "settings")
	}
	addLoaded(slices.DeleteFunc(engine.Allow, func(rule access.Rule) bool { return rule.Root() == "" }), "allow", "settings")
	for _, rule := range h.SavedRules().Texts() {
		add(rule, "allow", "saved")
	}
	addLoaded(s.AllowedRules().Rules(), "allow", "this session")

	trust := "not trusted (`kcode trust`)"
	if h.Project().Trusted() {
		trust = "trusted"
	}
	table := "There are no rules.\n"
	if len(rows) > 1 {
		table = plain.Table(rows...)
	}
	return fmt.Sprintf("The mode is %s, and the project is %s.\n\n%s\n%s", plain.Code(string(s.Status().Mode)), trust, table, permissionsUsage)
}
