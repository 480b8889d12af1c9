// Package modelcmd is `kcode login`, `kcode logout` and `kcode models`.
package modelcmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// withProviders makes a command of run, which gets the name of a provider or "".
func (g group) withProviders(run func(context.Context, *provider.Directory, string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := g.Config()
		if err != nil {
			return err
		}
		return run(cmd.Context(), g.Providers(cfg), strings.Join(args, ""))
	}
}

// group holds what the commands share.
type group struct{ *command.Env }

// Login returns `kcode login`.
func Login(env *command.Env) *cobra.Command {
	g := group{env}
	var address string
	cmd := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Store a provider's API key, or add a compatible server",
		Long: `Store a provider's API key in ~/.kcode/credentials.json, which only you can read and tools cannot.
The key is asked for without being shown, or read from standard input.

With --url, or the last choice of the list, add an OpenAI-compatible server to ~/.kcode/config.toml:
llama.cpp, LM Studio, vLLM or a gateway. It is asked for its models; --model names the one to use.`,
		Example: `  kcode login
  kcode login openai
  pass show anthropic | head -1 | kcode login anthropic
  kcode login lab --url http://127.0.0.1:8080/v1`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: g.completeProvider,
		RunE: g.withProviders(func(ctx context.Context, d *provider.Directory, name string) error {
			if address != "" {
				return g.addServer(ctx, d, name, address)
			}
			return g.login(ctx, d, name)
		}),
	}
	cmd.Flags().StringVar(&address, "url", "", "add the compatible server at this `ADDRESS` as a new provider")
	return cmd
}

func (g group) login(ctx context.Context, d *provider.Directory, name string) (err error) {
	if name == "" {
		if name, err = g.pickProvider(ctx, d); err != nil {
			return err
		}
		if name == "" {
			return g.addServer(ctx, d, "", "")
		}
	}
	if _, err := d.KeySource(name); err != nil {
		return command.Usage(err)
	}
	key, err := g.readKey(ctx, name)
	if err != nil {
		return err
	}
	if strings.TrimSpace(key) == "" && strings.EqualFold(name, "ollama") {
		_, err := fmt.Fprintln(g.Stdout, "Ollama needs no key. While it runs, `kcode models` lists what it has.")
		return err
	}
	if err := d.Login(name, key); err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	fmt.Fprintf(g.Stdout, "Stored the key for %s in %s.\n", name, d.CredentialsFile())
	if source, _ := d.KeySource(name); source != d.CredentialsFile() {
		g.Warn(fmt.Sprintf("the stored key is not used while %s is set", source))
	}
	if err := d.Check(name + "/any"); err != nil { // A cloud also needs its address.
		g.Warn(err.Error())
		return nil
	}
	g.sayHowToUse(d, name, "MODEL")
	return nil
}

func (g group) sayHowToUse(d *provider.Directory, name, id string) {
	if current, err := d.Resolve(""); err == nil && strings.HasPrefix(strings.ToLower(current.Name), strings.ToLower(name)+"/") {
		fmt.Fprintf(g.Stdout, "kcode will use %s; `kcode models` lists the others.\n", plain.Line(current.Name))
		return
	}
	model := plain.Line(name + "/" + id)
	fmt.Fprintf(g.Stdout, "To use it, pass --model %s or set default_model; `kcode models` lists the known ones.\n", model)
}

// pickProvider returns "" for a server that is not among them yet.
func (g group) pickProvider(ctx context.Context, d *provider.Directory) (string, error) {
	names := d.Names()
	if !command.IsTerminal(g.Stdin) {
		return "", command.Usage(fmt.Errorf("say whose key it is, as in `kcode login anthropic`; the providers are %s",
			strings.Join(names, ", ")))
	}
	var labels []string
	for _, name := range names {
		if source, _ := d.KeySource(name); source != "" {
			name += " (has a key, from " + source + ")"
		}
		labels = append(labels, name)
	}
	index, typed, err := g.pick(ctx, "Provider", append(labels, "another compatible server"))
	if index >= 0 && index < len(names) {
		return names[index], nil
	}
	return typed, err
}

func (g group) readKey(ctx context.Context, name string) (string, error) {
	if !command.IsTerminal(g.Stdin) {
		return g.ReadInput(ctx, 1<<20)
	}
	return g.ReadHidden(ctx, fmt.Sprintf("API key for %s (not shown): ", name))
}

// Logout returns `kcode logout`.
func Logout(env *command.Env) *cobra.Command {
	g := group{env}
	return &cobra.Command{
		Use:               "logout [PROVIDER]",
		Short:             "Remove a stored API key",
		Long:              "Remove a key that `kcode login` stored. The provider may be left out when only one key is stored.",
		Example:           "  kcode logout\n  kcode logout openai",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: g.completeProvider,
		RunE:              g.withProviders(g.logout),
	}
}

func (g group) logout(_ context.Context, d *provider.Directory, name string) error {
	if name == "" {
		switch stored, err := d.Stored(); {
		case err != nil:
			return err
		case len(stored) == 0:
			_, err := fmt.Fprintln(g.Stdout, "No key is stored.")
			return err
		case len(stored) > 1:
			return command.Usage(fmt.Errorf("keys are stored for %s; name one, as in `kcode logout %s`", strings.Join(stored, ", "), stored[0]))
		default:
			name = stored[0]
		}
	}
	if err := d.Logout(name); err != nil {
		return err
	}
	fmt.Fprintf(g.Stdout, "Removed the stored key for %s.\n", plain.Line(name))
	if source, _ := d.KeySource(name); source != "" {
		g.Warn(fmt.Sprintf("%s still has a key, from %s", name, source))
	}
	return nil
}

func (g group) completeProvider(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if cfg, _, err := g.LoadConfig(); err == nil && len(args) == 0 {
		names = g.Providers(cfg).Names()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
