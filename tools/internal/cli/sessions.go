package cli

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/sessionlog"
)

func (a *app) sessionsCommand() *cobra.Command {
	var asJSON bool
	var output string
	withStore := func(run func(sessionlog.Store, []string) error) func(*cobra.Command, []string) error {
		return func(_ *cobra.Command, args []string) error {
			p, err := a.project()
			if err != nil {
				return err
			}
			return run(sessionlog.NewStore(p), args)
		}
	}
	list := &cobra.Command{
		Use: "list", Short: "List this project's sessions, newest first", Args: cobra.NoArgs,
		RunE: withStore(func(store sessionlog.Store, _ []string) error { return a.listSessions(store, asJSON) }),
	}
	show := &cobra.Command{
		Use: "show [ID]", Short: "Print a conversation; the latest by default", Args: cobra.MaximumNArgs(1),
		RunE: withStore(func(store sessionlog.Store, args []string) error { return a.exportSession(store, args, asJSON, "") }),
	}
	export := &cobra.Command{
		Use: "export [ID]", Short: "Write a conversation as Markdown; the latest by default", Args: cobra.MaximumNArgs(1),
		RunE: withStore(func(store sessionlog.Store, args []string) error { return a.exportSession(store, args, false, output) }),
	}
	remove := &cobra.Command{
		Use: "delete ID...", Short: "Delete sessions", Args: cobra.MinimumNArgs(1),
		RunE: withStore(func(store sessionlog.Store, ids []string) error {
			for _, id := range ids {
				if err := store.Delete(id); err != nil {
					return err
				}
			}
			return nil
		}),
	}
	for _, cmd := range []*cobra.Command{show, export, remove} {
		cmd.ValidArgsFunction = a.completeSession(false)
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	show.Flags().BoolVar(&asJSON, "json", false, "print the entries as JSON")
	export.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` instead of stdout")
	cmd := &cobra.Command{
		Use: "sessions", Short: "List, show, export and delete saved sessions",
		Example: "  kcode sessions list\n  kcode sessions export 01JF -o review.md",
	}
	cmd.AddCommand(list, show, export, remove)
	return cmd
}

// completeSession offers the sessions' IDs, or the titles that they were given.
func (a *app) completeSession(byTitle bool) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (offers []string, _ cobra.ShellCompDirective) {
		var infos []sessionlog.Info
		if p, err := a.project(); err == nil {
			infos, _ = sessionlog.NewStore(p).List() // a shell has no place for an error
		}
		for _, info := range infos {
			if !byTitle {
				offers = append(offers, cobra.CompletionWithDesc(info.ID, plain.Line(info.Title)))
			} else if info.Named {
				offers = append(offers, plain.Line(info.Title))
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func (a *app) listSessions(store sessionlog.Store, asJSON bool) error {
	infos, err := store.List()
	switch {
	case err != nil:
		return err
	case asJSON:
		return a.printJSON(infos)
	case len(infos) == 0:
		_, err = fmt.Fprintln(a.stderr, "This project has no sessions yet.")
		return err
	}
	rows := [][]string{{"ID", "UPDATED", "PROMPTS", "TITLE"}}
	for _, info := range infos {
		rows = append(rows, []string{info.ID, info.Updated.Format("2006-01-02 15:04"), strconv.Itoa(info.Prompts), info.Title})
	}
	return a.printTable(rows)
}

func (a *app) exportSession(store sessionlog.Store, ids []string, asJSON bool, file string) error {
	if len(ids) == 0 {
		id, err := store.Latest()
		if err != nil {
			return err
		}
		ids = []string{id}
	}
	entries, err := store.Read(ids[0])
	if entries == nil {
		return err
	}
	if err != nil {
		a.warn(err.Error())
	}
	switch {
	case asJSON:
		return a.printJSON(entries)
	case file != "":
		return os.WriteFile(file, []byte(sessionlog.Markdown(entries)), 0o600)
	}
	_, err = io.WriteString(a.stdout, sessionlog.Markdown(entries))
	return err
}
