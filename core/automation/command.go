package automation

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/support/suggest"
)

func (s *Service) command() core.Command {
	return core.Command{
		Name: "hooks", Hint: "[run NAME]", Description: "Show the hooks and timers, or fire a hook now", Instant: true,
		Run: func(ctx context.Context, session *core.Session, args string) (out core.Output, err error) {
			switch verb, name, _ := strings.Cut(args, " "); verb {
			case "", "list":
				out.Text = s.overview(ctx)
			case "run":
				out.Text, err = s.fireByHand(strings.TrimSpace(name), session)
			default:
				err = fmt.Errorf("/hooks has no %q; use /hooks, or /hooks run NAME", verb)
			}
			return out, err
		},
	}
}

func (s *Service) fireByHand(name string, from *core.Session) (string, error) {
	var names []string
	for _, h := range s.runner.Hooks() {
		names = append(names, h.Name)
		switch {
		case !strings.EqualFold(h.Name, name):
			continue
		case h.Mistake != nil:
			return "", h.Mistake
		case !h.IsEnabled():
			return "", fmt.Errorf("hook %q has enabled = false", h.Name)
		}
		if err := s.runner.FireFrom(h, from.ID()); err != nil {
			return "", fmt.Errorf("hook %q was not fired: %w", h.Name, err)
		}
		return "Fired " + plain.Code(h.Name) + ".", nil
	}
	return "", fmt.Errorf("there is no hook %q%s; /hooks lists them", name, suggest.Hint(name, names))
}

// overview shows a hook that another host has taken on as that host sees it.
func (s *Service) overview(ctx context.Context) string {
	status := s.status()
	if len(status.Hooks) == 0 {
		return "There are no hooks. Add a `[[hooks]]` entry to `.kcode/config.toml`; `kcode config defaults` shows one."
	}
	ownSocket, _ := s.describeSelf()
	for _, other := range hostsExcept(ctx, s.host.Project(), ownSocket) {
		for _, theirs := range other.Hooks {
			i := slices.IndexFunc(status.Hooks, func(own HookStatus) bool { return own.Name == theirs.Name })
			if i >= 0 && (theirs.State == "running" || theirs.State == "idle" && status.Hooks[i].State == "standby") {
				theirs.State += fmt.Sprintf(" in pid %d", other.PID)
				status.Hooks[i] = theirs
			}
		}
	}
	rows, problems := status.table()
	for _, row := range rows[1:] {
		row[0], row[1] = plain.Code(row[0]), plain.Code(row[1])
	}
	text := plain.Table(rows...)
	if len(problems) > 0 {
		text += "\nThe latest problems:\n\n"
	}
	for _, problem := range problems {
		text += "- " + plain.Code(problem) + "\n"
	}
	if slices.ContainsFunc(status.Hooks, func(h HookStatus) bool { return h.State == "standby" }) {
		text += "\nThose on standby fire only while the terminal interface or `kcode daemon` runs."
	}
	return text
}
