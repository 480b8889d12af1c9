package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/plain"
	"kcode.invalid/kcode.git/core/provider"
)

// withProviders makes a command of run.
func (a *app) withProviders(run func(ctx context.Context, d *provider.Directory, name string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := a.config()
		if err != nil {
			return err
		}
		return run(cmd.Context(), a.providers(cfg), strings.Join(args, ""))
	}
}

func (a *app) providers(cfg *config.Config) *provider.Directory {
	return provider.Open(cfg, a.found.Home, a.getenv)
}

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Store a provider's API key",
		Long: `Store a provider's API key in ~/.kcode/credentials.json, which only you can read and tools cannot.
The key is asked for without being shown, or read from standard input.`,
		Example:           "  kcode login\n  kcode login openai\n  pass show anthropic | head -1 | kcode login anthropic",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeProvider,
		RunE:              a.withProviders(a.login),
	}
}

func (a *app) login(ctx context.Context, d *provider.Directory, name string) (err error) {
	if name == "" {
		if name, err = a.pickProvider(ctx, d); err != nil {
			return err
		}
	}
	if _, err := d.KeySource(name); err != nil {
		return usage(err)
	}
	key, err := a.readKey(ctx, name)
	if err != nil {
		return err
	}
	if err := d.Login(name, key); err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	fmt.Fprintf(a.stdout, "Stored the key for %s in %s.\n", name, d.CredentialsFile())
	if source, _ := d.KeySource(name); source != d.CredentialsFile() {
		a.warn(fmt.Sprintf("the stored key is not used while %s is set", source))
	}
	if current, err := d.Resolve(""); err == nil && strings.HasPrefix(strings.ToLower(current.Name), strings.ToLower(name)+"/") {
		fmt.Fprintf(a.stdout, "kcode will use %s; `kcode models` lists the others.\n", plain.Line(current.Name))
	} else {
		fmt.Fprintf(a.stdout, "To use it, pass --model %s/MODEL or set default_model; `kcode models` lists the known ones.\n", name)
	}
	return nil
}

func (a *app) pickProvider(ctx context.Context, d *provider.Directory) (string, error) {
	names := d.Names()
	if !isTerminal(a.stdin) {
		return "", usage(fmt.Errorf("say whose key it is, as in `kcode login anthropic`; the providers are %s", strings.Join(names, ", ")))
	}
	for i, name := range names {
		if source, _ := d.KeySource(name); source != "" {
			name += " (has a key, from " + source + ")"
		}
		fmt.Fprintf(a.stderr, "%3d  %s\n", i+1, plain.Line(name))
	}
	fmt.Fprint(a.stderr, "Provider (number or name): ")
	answer, err := untilDone(ctx, func() (string, error) { return bufio.NewReader(a.stdin).ReadString('\n') })
	if answer = strings.TrimSpace(answer); err != nil || answer == "" {
		return "", errors.New("no provider was chosen")
	}
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(names) {
		return names[n-1], nil
	}
	return answer, nil
}

func (a *app) readKey(ctx context.Context, name string) (string, error) {
	if !isTerminal(a.stdin) {
		return a.readInput(ctx, 1<<20)
	}
	fd := int(a.stdin.(*os.File).Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	defer func() {
		_ = term.Restore(fd, state) // An interrupted read leaves the echo off.
		fmt.Fprintln(a.stderr)
	}()
	fmt.Fprintf(a.stderr, "API key for %s (not shown): ", name)
	return untilDone(ctx, func() (string, error) {
		key, err := term.ReadPassword(fd)
		return string(key), err
	})
}

// untilDone lets Ctrl+C end a read of standard input. The read itself ends with the process.
func untilDone(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "logout [PROVIDER]",
		Short:             "Remove a stored API key",
		Long:              "Remove a key that `kcode login` stored. The provider may be left out when only one key is stored.",
		Example:           "  kcode logout\n  kcode logout openai",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeProvider,
		RunE:              a.withProviders(a.logout),
	}
}

func (a *app) logout(_ context.Context, d *provider.Directory, name string) error {
	if name == "" {
		switch stored, err := d.Stored(); {
		case err != nil:
			return err
		case len(stored) == 0:
			_, err := fmt.Fprintln(a.stdout, "No key is stored.")
			return err
		case len(stored) > 1:
			return usage(fmt.Errorf("keys are stored for %s; name one, as in `kcode logout %s`", strings.Join(stored, ", "), stored[0]))
		default:
			name = stored[0]
		}
	}
	if err := d.Logout(name); err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Removed the stored key for %s.\n", plain.Line(name))
	if source, _ := d.KeySource(name); source != "" {
		a.warn(fmt.Sprintf("%s still has a key, from %s", name, source))
	}
	return nil
}

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models that are ready for use",
		Long: `List the known models of each provider that has a key or needs none. The one in use is starred.
No service is asked: any other model that a provider serves works too, as --model PROVIDER/MODEL.`,
		Example: "  kcode models\n  kcode models --json",
		Args:    cobra.NoArgs,
		RunE: a.withProviders(func(_ context.Context, d *provider.Directory, _ string) error {
			models, problem := d.Models(), d.Check("")
			if problem != nil {
				a.warn(problem.Error())
			}
			if asJSON {
				return a.printJSON(models)
			}
			current, _ := d.Resolve("") // Check has said why there is none.
			return a.printTable(modelRows(models, current.Name))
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
		row := []string{"", m.Name, known(float64(m.Window/1000), "k"), known(float64(m.MaxOutput/1000), "k"), known(m.InputPrice, ""), known(m.OutputPrice, "")}
		if m.Name == current {
			row[0] = "*"
		}
		rows = append(rows, row)
	}
	return rows
}

func (a *app) completeProvider(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, _, err := a.loadConfig(); err == nil && len(args) == 0 {
		names = a.providers(cfg).Names()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeModel(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, _, err := a.loadConfig(); err == nil {
		for _, m := range a.providers(cfg).Models() {
			names = append(names, m.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
