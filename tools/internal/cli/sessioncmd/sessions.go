// Package sessioncmd is `kcode sessions`.
package sessioncmd

import (
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the command.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	var asJSON, moved bool
	var output string
	withStore := func(run func(sessionlog.Store, []string) error) func(*cobra.Command, []string) error {
		return func(_ *cobra.Command, args []string) error {
			p, err := g.FindProject()
			if err != nil {
				return err
			}
			return run(core.Sessions(p), args)
		}
	}
	list := &cobra.Command{
		Use: "list", Short: "List this project's sessions, newest first", Args: cobra.NoArgs,
		RunE: withStore(func(store sessionlog.Store, _ []string) error { return g.listSessions(store, asJSON, moved) }),
	}
	show := &cobra.Command{
		Use: "show [ID]", Short: "Print a conversation; the latest by default", Args: cobra.MaximumNArgs(1),
		RunE: withStore(func(store sessionlog.Store, args []string) error { return g.exportSession(store, args, asJSON, "") }),
	}
	export := &cobra.Command{
		Use: "export [ID]", Short: "Write a conversation as Markdown; the latest by default", Args: cobra.MaximumNArgs(1),
		RunE: withStore(func(store sessionlog.Store, args []string) error { return g.exportSession(store, args, false, output) }),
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
		cmd.ValidArgsFunction = g.CompleteSession(false)
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	list.Flags().BoolVar(&moved, "moved", false, "list the sessions of projects that were moved or renamed; --resume ID brings one here")
	show.Flags().BoolVar(&asJSON, "json", false, "print the entries as JSON")
	export.Flags().StringVarP(&output, "output", "o", "", "write to `FILE` instead of stdout")
	cmd := &cobra.Command{
		Use: "sessions", Short: "List, show, export and delete saved sessions",
		Example: "  kcode sessions list\n  kcode sessions export 01JF -o review.md",
	}
	cmd.AddCommand(list, show, export, remove)
	return cmd
}

func (g group) listSessions(store sessionlog.Store, asJSON, moved bool) error {
	infos, err := store.List()
	none := "This project has no sessions yet. If it was moved or renamed, add --moved."
	if moved {
		infos, none = store.LeftBehind(), "No project that was moved or renamed has left a session behind."
	}
	switch {
	case err != nil:
		return err
	case asJSON:
		return g.PrintJSON(infos)
	case len(infos) == 0:
		_, err = fmt.Fprintln(g.Stderr, none)
		return err
	}
	rows := [][]string{{"ID", "UPDATED", "PROMPTS", "TITLE"}}
	for _, info := range infos {
		rows = append(rows, []string{info.ID, info.Updated.Format("2006-01-02 15:04"), strconv.Itoa(info.Prompts), info.Title})
	}
	return g.PrintTable(rows)
}

func (g group) exportSession(store sessionlog.Store, ids []string, asJSON bool, file string) error {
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
		g.Warn(err.Error())
	}
	switch {
	case asJSON:
		return g.PrintJSON(entries)
	case file != "":
		return os.WriteFile(file, []byte(sessionlog.Markdown(entries)), 0o600)
	}
	_, err = io.WriteString(g.Stdout, sessionlog.Markdown(entries))
	return err
}
