package commands

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/plain"
)

func help(_ context.Context, s *core.Session, _ string) (core.Output, error) {
	rows := [][]string{{"Command", "What it does"}}
	for _, c := range s.Host().Commands() {
		rows = append(rows, []string{plain.Code("/" + c.Name + " " + c.Hint), plain.Clip(c.Description, 100)})
	}
	return say(plain.Table(rows...), nil)
}

func tools(_ context.Context, s *core.Session, _ string) (core.Output, error) {
	rows := [][]string{{"Tool", "From", "What it does"}}
	for _, t := range s.Host().Tools() {
		sentence, _, _ := strings.Cut(t.Description, ". ")
		rows = append(rows, []string{plain.Code(t.Name), t.Source, plain.Clip(sentence, 80)})
	}
	return say(plain.Table(rows...), nil)
}

func permissions(ctx context.Context, s *core.Session, args string) (core.Output, error) {
	h := s.Host()
	if args != "" {
		rule := strings.TrimSpace(strings.TrimPrefix(args, "forget "))
		if !strings.HasPrefix(args, "forget ") || !slices.Contains(h.SavedRules(), rule) {
			return core.Output{}, fmt.Errorf("%q is not `forget` and a saved rule; /permissions lists them", args)
		}
		return say("Forgot "+plain.Code(rule)+".", h.ForgetRule(rule))
	}
	trust := "not trusted (`kcode trust`)"
	if h.Project().Trusted() {
		trust = "trusted"
	}
	text := fmt.Sprintf("The mode is %s, and the project is %s.\n\n", plain.Code(string(s.Status().Mode)), trust)
	rows := [][]string{{"Rule", "Effect", "From"}}
	add := func(rules []string, effect, from string) {
		for _, rule := range rules {
			rows = append(rows, []string{plain.Code(rule), effect, from})
		}
	}
	addLoaded := func(rules permission.Rules, effect string) {
		for _, rule := range rules {
			row := []string{plain.Code(rule.String()), effect, "settings"}
			if from := cmp.Or(rule.Origin(), rule.Root()); from != "" {
				row[2] = plain.Code(from)
			}
			if !slices.ContainsFunc(rows, func(listed []string) bool { return slices.Equal(listed, row) }) {
				rows = append(rows, row)
			}
		}
	}
	engine := h.Permissions(ctx)
	addLoaded(engine.Deny, "deny")
	addLoaded(engine.Ask, "ask")
	add(h.Config().Permissions.Allow, "allow", "settings")
	addLoaded(slices.DeleteFunc(engine.Allow, func(rule permission.Rule) bool { return rule.Root() == "" }), "allow")
	add(h.SavedRules(), "allow", "saved")
	if len(rows) == 1 {
		return say(text+"There are no rules. Add them under `[permissions]` in config.toml, or answer a question with *always*.", nil)
	}
	return say(text+plain.Table(rows...)+"\n`/permissions forget RULE` removes a saved rule.", nil)
}

func cost(_ context.Context, s *core.Session, _ string) (core.Output, error) {
	status := s.Status()
	u, money, context := status.Usage, fmt.Sprintf("$%.4f", status.Usage.Cost), grouped(status.Context)
	if u.Cost == 0 && u.Total() > 0 {
		money = "unknown; set this model's prices under `[models]`"
	}
	if status.Window > 0 {
		context += fmt.Sprintf(" of %s (%d%%)", grouped(status.Window), (100*status.Context+status.Window-1)/status.Window)
	}
	return say(plain.Table(
		[]string{"This session", ""},
		[]string{"Cost", money},
		[]string{"Input tokens", grouped(u.Input)},
		[]string{"Read from the cache", grouped(u.CacheRead)},
		[]string{"Written to the cache", grouped(u.CacheWrite)},
		[]string{"Output tokens", grouped(u.Output)},
		[]string{"Context in use", context},
	), nil)
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
