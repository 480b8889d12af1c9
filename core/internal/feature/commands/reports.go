package commands

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/support/plain"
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

func cost(ctx context.Context, s *core.Session, _ string) (core.Output, error) {
	status := s.Status()
	u, money, context := status.Usage, fmt.Sprintf("$%.4f", status.Usage.Cost), plain.Number(status.Context)
	// Not every log marks a cost that was unknown, so one of zero is believed only of a model that is free.
	u.Unpriced = u.Unpriced || slices.ContainsFunc(status.Costless, func(name string) bool {
		info, err := s.Host().PrepareModel(ctx, name)
		return err != nil || !info.Priced || info.Prices != model.Prices{}
	})
	switch {
	case u.Unpriced && u.Cost == 0:
		money = "unknown; set this model's prices under `[models]`"
	case u.Unpriced:
		money += ", and an unknown amount for a model that has no prices under `[models]`"
	}
	if status.Window > 0 {
		context += fmt.Sprintf(" of %s (%d%%)", plain.Number(status.Window), (100*status.Context+status.Window-1)/status.Window)
	}
	return say(plain.Table(
		[]string{"This session", ""},
		[]string{"Cost", money},
		[]string{"Input tokens", plain.Number(u.Input)},
		[]string{"Read from the cache", plain.Number(u.CacheRead)},
		[]string{"Written to the cache", plain.Number(u.CacheWrite)},
		[]string{"Output tokens", plain.Number(u.Output)},
		[]string{"Context in use", context},
	), nil)
}
