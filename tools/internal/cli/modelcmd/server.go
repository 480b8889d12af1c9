package modelcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/provider"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// addServer adds a compatible server to the settings, and asks at the terminal for what it was not given.
func (g group) addServer(ctx context.Context, d *provider.Directory, name, address string) (err error) {
	if address == "" {
		if address, err = g.ReadLine(ctx, "Address, such as http://127.0.0.1:8080/v1: "); err != nil {
			return err
		}
		if address == "" {
			return errors.New("no address was given")
		}
		if name, err = g.ReadLine(ctx, fmt.Sprintf("A name for it [%s]: ", d.NewName())); err != nil {
			return err
		}
	}
	name = cmp.Or(name, d.NewName())
	if err := d.CheckNewName(name); err != nil {
		return command.Usage(err)
	}
	server, err := g.reachServer(ctx, d, name, address)
	if err != nil {
		return fmt.Errorf("nothing was stored: %w", err)
	}
	id, err := g.pickModel(ctx, server.Models)
	if err != nil {
		return err
	}
	path, err := d.AddServer(ctx, name, server, id)
	if err != nil {
		return err
	}
	fmt.Fprintf(g.Stdout, "Added the provider %s to %s.\n", name, path)
	g.Model = "" // It named the server's model, and is no choice of a default.
	cfg, _, err := g.LoadConfig()
	if err != nil {
		return err
	}
	g.sayHowToUse(g.Providers(cfg), name, id)
	return nil
}

// reachServer tries the server with a key that was piped in, or else with none, and asks for one if it is wanted.
func (g group) reachServer(ctx context.Context, d *provider.Directory, name, address string) (*provider.Server, error) {
	if command.IsTerminal(g.Stdin) {
		server, err := d.TryServer(ctx, address, "")
		// A server with no list has not shown whether it wants a key.
		if !errors.Is(err, provider.ErrNoKey) && (err != nil || len(server.Models) > 0) {
			return server, err
		}
	}
	key, err := g.readKey(ctx, name)
	if err != nil {
		return nil, err
	}
	return d.TryServer(ctx, address, key)
}

func (g group) pickModel(ctx context.Context, ids []string) (string, error) {
	switch {
	case g.Model != "":
		return g.Model, nil
	case len(ids) == 1:
		return ids[0], nil
	case !command.IsTerminal(g.Stdin) && len(ids) == 0:
		return "", command.Usage(errors.New("the server lists no model; name one with --model"))
	case !command.IsTerminal(g.Stdin):
		return "", command.Usage(fmt.Errorf("name one of the server's models with --model: %s", plain.Clip(strings.Join(ids, ", "), 1000)))
	}
	index, answer, err := g.pick(ctx, "Model", ids)
	if index >= 0 {
		return ids[index], nil
	}
	return answer, err
}

// pick shows a numbered list. It returns the index that was chosen, or else -1 and what was typed.
func (g group) pick(ctx context.Context, what string, labels []string) (index int, typed string, _ error) {
	for i, label := range labels {
		fmt.Fprintf(g.Stderr, "%3d  %s\n", i+1, plain.Line(label))
	}
	answer, err := g.ReadLine(ctx, what+" (number or name): ")
	if err != nil || answer == "" {
		return -1, "", fmt.Errorf("no %s was chosen", strings.ToLower(what))
	}
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(labels) {
		return n - 1, "", nil
	}
	return -1, answer, nil
}
