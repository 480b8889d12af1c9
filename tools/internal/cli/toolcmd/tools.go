// Package toolcmd is `kcode tools`.
package toolcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// group holds what the commands share.
type group struct{ *command.Env }

// New returns the command.
func New(env *command.Env) *cobra.Command {
	g := group{env}
	var asJSON bool
	list := &cobra.Command{
		Use: "list", Short: "List the tools that the agent has", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return g.WithAgent(cmd.Context(), nil, func(agent *wiring.Agent) error {
				if asJSON {
					return g.PrintJSON(agent.Host.Tools())
				}
				rows := [][]string{{"NAME", "SOURCE", "DESCRIPTION"}}
				for _, t := range agent.Host.Tools() {
					sentence, _, _ := strings.Cut(t.Description, ". ")
					rows = append(rows, []string{t.Name, t.Source, plain.Clip(sentence, 80)})
				}
				return g.PrintTable(rows)
			})
		},
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the schemas")
	call := &cobra.Command{
		Use: "call NAME [JSON]", Short: "Call one tool, with no model and nobody to ask", Args: cobra.RangeArgs(1, 2),
		Example: `  kcode tools call grep '{"pattern": "TODO"}'
  kcode tools call bash '{"command": "make"}' --permission-mode bypass`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.WithAgent(cmd.Context(), nil, func(agent *wiring.Agent) error {
				defer g.showPluginLogs(agent.Host)()
				result := agent.Host.Call(cmd.Context(), tool.Call{Name: args[0], Args: []byte(strings.Join(args[1:], ""))})
				if err := g.PrintJSON(result); err != nil || !result.IsError {
					return err
				}
				return command.ErrReported
			})
		},
	}
	g.AddAllowFlag(call)
	cmd := &cobra.Command{Use: "tools", Short: "List and call the agent's tools"}
	cmd.AddCommand(list, call)
	return cmd
}

// showPluginLogs prints what plugins log on stderr until stop, for an author who is trying a tool.
func (g group) showPluginLogs(host *core.Host) (stop func()) {
	return host.Events().Subscribe(func(e event.Event) {
		if d, ok := e.Data.(event.PluginLogData); ok {
			fmt.Fprintln(g.Stderr, plain.Text(d.Plugin+": "+d.Message))
		}
	})
}
