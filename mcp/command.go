package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
)

// command returns /mcp.
func (a *attachment) command() core.Command {
	return core.Command{
		Name: "mcp", Description: "Show the MCP servers, or reconnect or log in to one",
		Hint: "[NAME | reconnect NAME | login NAME]", Instant: true,
		Run: func(ctx context.Context, _ *core.Session, args string) (out core.Output, err error) {
			args = strings.TrimSpace(args)
			verb, name, _ := strings.Cut(args, " ")
			switch verb {
			case "", "list":
				out.Text = a.overview()
			case "reconnect", "login":
				out.Text, err = a.mend(ctx, verb, strings.TrimSpace(name))
			default:
				out.Text, err = a.details(args)
			}
			return out, err
		},
	}
}

func (a *attachment) overview() string {
	sources := a.pool.Catalog().Sources
	if len(sources) == 0 {
		user, _ := ConfigFiles(a.host.Project())
		return fmt.Sprintf("There are no MCP servers. "+
			"Add one with `kcode mcp add`, or in %s or a trusted project's `.mcp.json`, then `/reload`.", plain.Code(user))
	}
	rows := [][]string{{"Server", "Status", "Details"}}
	for _, s := range sources {
		summary := s.Summary()
		if s.Err != nil { // It may quote the server.
			summary = plain.Code(summary)
		}
		rows = append(rows, []string{plain.Code(s.Name), string(s.Status), summary})
	}
	return plain.Table(rows...) + fmt.Sprintf("\n`/mcp NAME` shows one in full. The logs are in %s.", plain.Code(a.options().LogDir))
}

func (a *attachment) source(name string) (Source, error) {
	var names []string
	for _, s := range a.pool.Catalog().Sources {
		names = append(names, s.Name)
		if s.Name == name {
			return s, nil
		}
	}
	return Source{}, unknownServer(name, names)
}

func (a *attachment) details(name string) (string, error) {
	s, err := a.source(name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s\n\n", plain.Code(s.Name), s.Status)
	item := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&text, "- %s: %s\n", label, plain.Code(value))
		}
	}
	if s.Err != nil {
		item("Reason", s.Summary())
	}
	item("Server", s.Server.String())
	item("From", s.Server.File)
	item("Log", s.Log)
	for _, q := range s.Quarantined {
		item("Left out", q.Tool+": "+q.Reason)
	}
	if s.Status != Ready {
		return text.String(), nil
	}
	ext := a.extension(s)
	for _, t := range ext.Tools {
		item("Tool", t.Name)
	}
	for _, c := range ext.Commands {
		item("Prompt", "/"+c.Name+" "+c.Hint)
	}
	return text.String(), nil
}

// mend reconnects a server, after a login if that is the verb.
func (a *attachment) mend(ctx context.Context, verb, name string) (_ string, err error) {
	if name == "" {
		if name, err = a.pick(ctx, verb); err != nil {
			return "", err
		}
	}
	server, err := a.current(ctx, name)
	if err == nil && verb == "login" {
		err = Login(ctx, server, a.showLogin, a.options())
	}
	if err == nil {
		err = a.pool.restart(ctx, server)
	}
	if err != nil {
		return "", err
	}
	s, err := a.source(name)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s is connected: %s.", plain.Code(name), s.Summary()), nil
}

// current returns a server as the files have it now, since a user who reconnects has often just mended
// or added its entry. One that they no longer give stays as it was started.
func (a *attachment) current(ctx context.Context, name string) (Server, error) {
	project := a.host.Project()
	project.Recheck()
	if notice := project.Notice(); notice != "" {
		a.host.Warn(ctx, "%s", notice)
	}
	if server, err := FindServer(a.servers(ctx), name); err == nil {
		return server, nil
	}
	s, err := a.source(name)
	return s.Server, err
}

func (a *attachment) pick(ctx context.Context, verb string) (string, error) {
	sources := a.pool.Catalog().Sources
	dialog := core.Dialog{Kind: core.Select, Title: "Which server?"}
	for _, s := range sources {
		dialog.Items = append(dialog.Items, core.Item{Label: s.Name, Detail: string(s.Status)})
	}
	if len(sources) > 0 {
		if answer, err := a.host.Ask(ctx, dialog); err == nil {
			return sources[answer.Index].Name, nil
		}
	}
	return "", fmt.Errorf("name a server: /mcp %s NAME", verb)
}

func (a *attachment) showLogin(ctx context.Context, page string) (string, error) {
	answer, err := a.host.Ask(ctx, core.Dialog{
		Kind: core.Line, Title: "Log in with your browser", Placeholder: "waiting for the browser",
		Message: "If it has not opened, go to:\n\n" + page + "\n\nIf it is on another machine, paste the address that it ends at.",
	})
	if err != nil {
		return "", errors.New("it was cancelled; `kcode mcp login NAME` also works from a shell")
	}
	return answer.Text, nil
}
