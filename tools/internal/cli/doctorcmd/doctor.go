// Package doctorcmd is `kcode doctor`.
package doctorcmd

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
	"kcode.invalid/kcode.git/tools/internal/doctor"
	"kcode.invalid/kcode.git/tools/internal/wiring"
)

// New returns the command.
func New(env *command.Env) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check the sandbox, the model, the settings, plugins and servers, and say how to mend them", Args: cobra.NoArgs,
		Long: `Check the sandbox, the model and its key, the settings, instructions, plugins and servers, and say how
to mend what is wrong. It sends no request to a model. It fails if something does not work at all.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks, err := doctor.Examine(cmd.Context(), &env.Setup)
			if err != nil {
				return err
			}
			if asJSON {
				err = env.PrintJSON(checks)
			} else {
				_, err = io.WriteString(env.Stdout, format(checks))
			}
			if err == nil && count(checks, wiring.Error) > 0 {
				return command.ErrReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func count(checks []doctor.Check, level wiring.Level) (n int) {
	for _, c := range checks {
		if c.Level == level {
			n++
		}
	}
	return n
}

func format(checks []doctor.Check) string {
	titles := map[string]string{"mcp": "MCP servers", "lsp": "Language servers"}
	indented := func(text string) string { return strings.ReplaceAll(plain.Text(text), "\n", "\n           ") }
	var out strings.Builder
	fmt.Fprintf(&out, "kcode %s on %s/%s\n", wiring.Version(), runtime.GOOS, runtime.GOARCH)
	topic := ""
	for _, c := range checks {
		if c.Topic != topic {
			topic = c.Topic
			fmt.Fprintf(&out, "\n%s\n", cmp.Or(titles[topic], strings.ToUpper(topic[:1])+topic[1:]))
		}
		fmt.Fprintf(&out, "  %-8s %s\n", c.Level, indented(c.Message))
		if c.Fix != "" {
			fmt.Fprintf(&out, "  %8s %s\n", "→", indented(c.Fix))
		}
	}
	if errs, warnings := count(checks, wiring.Error), count(checks, wiring.Warning); errs+warnings > 0 {
		fmt.Fprintf(&out, "\nErrors: %d. Warnings: %d.\n", errs, warnings)
	} else {
		out.WriteString("\nAll is well.\n")
	}
	return out.String()
}
