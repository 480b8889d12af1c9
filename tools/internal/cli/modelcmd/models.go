package modelcmd

import (
	"context"
	"errors"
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
Ollama and the compatible servers in the settings are asked for theirs. Any other model that a provider
serves works too, as --model PROVIDER/MODEL.`,
		Example: "  kcode models\n  kcode models --json",
		Args:    cobra.NoArgs,
		RunE: g.withProviders(func(ctx context.Context, d *provider.Directory, _ string) error {
			if err := d.Discover(ctx); err != nil {
				g.Warn(err.Error())
			}
			models, problem := d.Models(), d.Check("")
			if _, listedBelow := errors.AsType[*provider.ChoiceError](problem); listedBelow {
				g.Warn("no model is chosen; pass one of these as --model, or keep it with `kcode config set default_model NAME`")
			} else if problem != nil {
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
	for _, m := range models {
		row := []string{"", m.Name, tokens(m.Window), tokens(m.MaxOutput), "-", "-"}
		if m.Priced {
			row[4], row[5] = strconv.FormatFloat(m.InputPrice, 'f', -1, 64), strconv.FormatFloat(m.OutputPrice, 'f', -1, 64)
		}
		if m.Name == current {
			row[0] = "*"
		}
		rows = append(rows, row)
	}
	return rows
}

func tokens(n int) string {
	switch {
	case n == 0:
		return "-"
	case n < 1000:
		return strconv.Itoa(n)
	}
	return strconv.Itoa(n/1000) + "k"
}
