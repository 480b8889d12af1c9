package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/tool"
)

func (a *app) toolsCommand() *cobra.Command {
	var asJSON bool
	list := &cobra.Command{
		Use: "list", Short: "List the tools that the agent has", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withHost(cmd.Context(), func(host *core.Host) error {
				if asJSON {
					return a.printJSON(host.Tools())
				}
				rows := [][]string{{"NAME", "SOURCE", "DESCRIPTION"}}
				for _, t := range host.Tools() {
					sentence, _, _ := strings.Cut(t.Description, ". ")
					rows = append(rows, []string{t.Name, t.Source, plain.Clip(sentence, 80)})
				}
				return a.printTable(rows)
			})
		},
	}
	list.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the schemas")
	call := &cobra.Command{
		Use: "call NAME [JSON]", Short: "Call one tool, with no model and nobody to ask", Args: cobra.RangeArgs(1, 2),
		Example: `  kcode tools call grep '{"pattern": "TODO"}'
  kcode tools call bash '{"command": "make"}' --permission-mode bypass`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withHost(cmd.Context(), func(host *core.Host) error {
				defer a.showPluginLogs(host)()
				result := host.Call(cmd.Context(), tool.Call{Name: args[0], Args: []byte(strings.Join(args[1:], ""))})
				if err := a.printJSON(result); err != nil || !result.IsError {
					return err
				}
				return errReported
			})
		},
	}
	a.allowFlag(call)
	cmd := &cobra.Command{Use: "tools", Short: "List and call the agent's tools"}
	cmd.AddCommand(list, call)
	return cmd
}
