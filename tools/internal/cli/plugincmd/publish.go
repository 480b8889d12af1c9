package plugincmd

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kcode.invalid/kcode.git/core/plugin"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

func (g group) publish(f *registryFlags) *cobra.Command {
	var keyFile string
	var whole bool
	cmd := &cobra.Command{
		Use: "publish SOURCE [REF]", Short: "Validate, pack and push a plugin or a marketplace, and print its digest",
		Args: cobra.RangeArgs(1, 2),
		Long: `Validate, pack and push a plugin or a marketplace, and print its digest.
SOURCE is a folder, a NAME.lua, an installed plugin's name, or anything else that install takes.
REF is HOST/REPO[:TAG] or oci-layout:DIR[:TAG]. The default tag is the plugin's version, and the
default REF a layout under ~/.kcode/bundles, which needs no server.
Each plugin of a marketplace is published as REF/NAME.`,
		Example: `  kcode plugins publish ./notes registry.example.com/team/notes --sign team.key
  kcode plugins publish ./reviewed registry.example.com/team/plugins --sign team.key`,
	}
	cmd.Flags().StringVar(&keyFile, "sign", "", "sign it with the private key in `FILE`")
	cmd.Flags().BoolVar(&whole, "marketplace", false, "take SOURCE as a marketplace, where it is in git or is a plugin too")
	return g.registryCommand(f, cmd, func(ctx context.Context, c *registry.Client, args []string) (err error) {
		var key []byte
		// An empty variable in a script must not publish unsigned.
		if cmd.Flags().Changed("sign") {
			if key, err = os.ReadFile(keyFile); err != nil {
				return command.Usage(fmt.Errorf("--sign needs the .key file from `kcode plugins keygen`: %w", err))
			}
		}
		source, ref := args[0], strings.Join(args[1:], "")
		if whole || registry.IsMarketplace(source) {
			mirror, err := c.PublishMarketplace(ctx, source, ref, key)
			if err != nil {
				return err
			}
			note := fmt.Sprintf("Published the marketplace %s. Add it with `kcode plugins marketplace add %s`.", mirror.Name, ref)
			return g.printPublished(f, mirror, mirror.Digest, mirror.Plugins, note)
		}
		if path, err := plugin.Locate(g.Project, source); err == nil {
			source = path
		}
		b, err := c.Publish(ctx, source, ref, key)
		if err != nil {
			return err
		}
		return g.printPublished(f, b, b.Digest, []registry.Bundle{*b})
	})
}

func (g group) printPublished(f *registryFlags, result any, digest string, bundles []registry.Bundle, notes ...string) error {
	f.bar.clear()
	if f.asJSON {
		return g.PrintJSON(result)
	}
	for _, b := range bundles {
		signed := "signed"
		if len(b.Signers) == 0 {
			signed = "not signed"
		}
		line := fmt.Sprintf("Published %s %s to %s, %s (%d files).", b.Name, b.Version, b.Source, signed, len(b.Files))
		fmt.Fprintln(g.Stderr, plain.Line(line))
	}
	for _, note := range notes {
		fmt.Fprintln(g.Stderr, plain.Line(note))
	}
	_, err := fmt.Fprintln(g.Stdout, digest)
	return err
}
