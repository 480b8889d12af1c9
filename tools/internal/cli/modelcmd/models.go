package modelcmd

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// Models returns `kcode models`.
func Models(env *command.Env) *cobra.Command {
	g := group{env}
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models that are ready for use",
		Long: `List the known models of each provider that has a key or needs none. The one in use is starred.
No service is asked: any other model that a provider serves works too, as --model PROVIDER/MODEL.`,
		Example: "  kcode models\n  kcode models --json",
		Args:    cobra.NoArgs,
		RunE: g.withProviders(func(_ context.Context, d *provider.Directory, _ string) error {
			models, problem := d.Models(), d.Check("")
			if problem != nil {
				g.Warn(problem.Error())
			}
			if asJSON {
				return g.PrintJSON(models)
			}
			current, _ := d.Resolve("") // Check has said why there is none.
			return g.PrintTable(modelRows(models, current.Name))
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}

func modelRows(models []model.Info, current string) [][]string {
	if len(models) == 0 {
		return nil
	}
	rows := [][]string{{"", "MODEL", "WINDOW", "OUTPUT", "USD/M IN", "USD/M OUT"}}
	known := func(n float64, unit string) string {
		if n == 0 {
			return "-"
		}
		return strconv.FormatFloat(n, 'f', -1, 64) + unit
	}
	for _, m := range models {
		row := []string{
			"", m.Name, known(float64(m.Window/1000), "k"), known(float64(m.MaxOutput/1000), "k"),
			known(m.InputPrice, ""), known(m.OutputPrice, ""),
		}
		if m.Name == current {
			row[0] = "*"
		}
		rows = append(rows, row)
	}
	return rows
}
