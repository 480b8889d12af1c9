package registry

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/plain"
)

// browse is /plugins browse: a list to search, with each plugin's grants beside it, and an install of the chosen one.
func (cs *commands) browse(ctx context.Context, _ *core.Session, query string) (core.Output, error) {
	c := cs.client(ctx)
	listings, err := c.Search(ctx, query)
	if errors.Is(err, ErrNoMarketplace) && cs.host.Attended(ctx) {
		var imports bool
		if imports, err = cs.offerFirst(ctx, c); err != nil {
			return core.Output{}, ignoreCancel(err)
		}
		if imports {
			return cs.apply(ctx, "import", every((*Client).Import), "", "")
		}
		listings, err = c.Search(ctx, query)
	}
	switch {
	case err != nil:
		return core.Output{}, err
	case len(listings) == 0:
		return core.Output{Text: "No plugin matches " + plain.Code(query) + "."}, nil
	case !cs.host.Attended(ctx):
		return core.Output{Text: listingsMarkdown(listings)}, nil
	}
	dialog := core.Dialog{Kind: core.Select, Title: "Install a plugin", Preview: func(i int) string { return c.preview(ctx, listings[i]) }}
	for _, l := range listings {
		detail := plain.Clip(plain.Line(l.Description), 200)
		if l.Installed {
			detail = "(installed) " + detail
		}
		dialog.Items = append(dialog.Items, core.Item{Label: plain.Line(l.ID), Detail: detail})
	}
	answer, err := cs.host.Ask(ctx, dialog)
	if err != nil {
		return core.Output{}, ignoreCancel(err)
	}
	return cs.apply(ctx, "install", single((*Client).Install), listings[answer.Index].ID, "")
}

func ignoreCancel(err error) error {
	if errors.Is(err, core.ErrCancelled) {
		return nil
	}
	return err
}

// offerFirst asks which marketplace to add, and adds it. It reports whether the user would rather import.
func (cs *commands) offerFirst(ctx context.Context, c *Client) (imports bool, err error) {
	dialog := core.Dialog{
		Kind: core.Select, Title: "Add a marketplace", Message: "You have none. kcode contacts only the one that you choose.",
	}
	usual := usualMarketplaces()
	for _, m := range usual {
		dialog.Items = append(dialog.Items, core.Item{Label: m[0], Detail: m[1]})
	}
	dialog.Items = append(dialog.Items, core.Item{Label: "Another…", Detail: "a folder, a git repository or an OCI artifact"})
	if c.ImportOffer() != "" {
		dialog.Items = append(dialog.Items, core.Item{Label: "Claude Code's", Detail: "take over its marketplaces and plugins"})
	}
	answer, err := cs.host.Ask(ctx, dialog)
	switch {
	case err != nil || answer.Index > len(usual):
		return err == nil, err
	case answer.Index < len(usual):
		answer.Text = usual[answer.Index][0]
	default:
		if answer, err = cs.host.Ask(ctx, core.Dialog{Kind: core.Line, Title: "Where is it?", Placeholder: "OWNER/REPO"}); err != nil {
			return false, err
		}
	}
	_, err = c.AddMarketplace(ctx, answer.Text)
	return false, err
}

// preview returns Markdown about a listing. It reads the plugin only where the marketplace holds it, so that
// moving through the list contacts no host that the user has not added.
func (c *Client) preview(ctx context.Context, l Listing) string {
	text := plain.Text(l.Description) + "\n"
	var o origin
	m, err := c.marketplaces().Load(ctx, l.Marketplace)
	if err == nil {
		o, err = listed(m, l.Name)
	}
	held := err == nil && (o.source.Dir != "" || o.source.URL != "" && o.source.URL == m.Files.URL ||
		m.Reference != "" && strings.HasPrefix(o.repository(), m.Repository()+"/"))
	var b *unpacked
	if held {
		b, err = c.fetchFrom(ctx, o)
	}
	defer b.close()
	switch {
	case err != nil:
		text += "\nIt cannot be installed: " + plain.Line(err.Error())
	case b == nil:
		text += "\nIt comes from " + plain.Line(o.repository()) + ". Choose it to see what it can do; you are asked before it is installed."
	default:
		text = (&Proposal{Bundle: b.describe()}).String()
	}
	return plain.Fence("", text)
}

func listingsMarkdown(listings []Listing) string {
	const shown = 30
	var out strings.Builder
	for _, l := range listings[:min(len(listings), shown)] {
		fmt.Fprintf(&out, "- %s\n", plain.Code(l.ID+": "+plain.Clip(l.Description, 100)))
	}
	if len(listings) > shown {
		fmt.Fprintf(&out, "- and %d more\n", len(listings)-shown)
	}
	return strings.TrimSpace(out.String())
}

// marketplace is /plugins marketplace.
func (cs *commands) marketplace(ctx context.Context, _ *core.Session, args string) (_ core.Output, err error) {
	verb, subject, _ := strings.Cut(args, " ")
	subject = strings.Trim(subject, ` "'`)
	c := cs.client(ctx)
	switch verb = strings.ToLower(verb); {
	case verb == "add" && subject != "":
		// A hook can run a command too, and only the user chooses what kcode contacts.
		if _, err := cs.host.Ask(ctx, core.Dialog{Kind: core.Confirm, Title: "Add the marketplace " + plain.Line(subject) + "?"}); err != nil {
			return core.Output{Text: "It was not added. Outside the TUI, use `kcode plugins marketplace add`."}, ignoreCancel(err)
		}
		_, err = c.AddMarketplace(ctx, subject)
	case verb == "update":
		_, err = c.UpdateMarketplaces(ctx, subject)
	case verb == "remove" && subject != "":
		err = c.RemoveMarketplace(subject)
	case verb != "" && verb != "list":
		err = errors.New("use /plugins marketplace [add SOURCE | update [NAME] | remove NAME]")
	}
	if err != nil {
		return core.Output{}, err
	}
	var out strings.Builder
	for _, m := range c.Marketplaces(ctx) {
		fmt.Fprintf(&out, "- %s: %d plugins, from %s\n", m.Name, m.Plugins, plain.Code(m.Source))
	}
	if out.Len() == 0 {
		return core.Output{Text: "No marketplace has been added. `/plugins browse` offers the usual ones."}, nil
	}
	return core.Output{Text: out.String() + "\n`/plugins browse` lists their plugins."}, nil
}
