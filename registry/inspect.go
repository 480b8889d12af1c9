package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/policy"
	"kcode.invalid/kcode.git/core/support/plain"
)

// Inspection is a bundle, and what else its repository and the policy have to say.
type Inspection struct {
	Bundle
	// Versions are the repository's, newest first.
	Versions []string `json:"versions"`
	// Refusal says why the policy would not let it in. The validate and test checks are not run.
	Refusal string `json:"refusal,omitempty"`
}

// Inspect describes a plugin from any source that [Client.Install] takes,
// and neither installs nor runs it. It verifies signatures with the
// policy's keys. If there are keyFiles, it fails unless one of them signed the bundle.
func (c *Client) Inspect(ctx context.Context, reference string, keyFiles ...string) (*Inspection, error) {
	from, err := c.locate(ctx, reference)
	if err != nil {
		return nil, err
	}
	b, err := c.fetchFrom(ctx, from)
	if err != nil {
		return nil, err
	}
	defer b.close()
	if len(keyFiles) > 0 {
		if err := b.verifyOrRefetch(ctx, keyFiles); err != nil {
			return nil, fmt.Errorf("%s: the signature check failed: %w", b.origin, err)
		}
	}
	rules, refusal := policy.Load(c.project)
	if refusal == nil {
		refusal = c.allow(ctx, rules, b)
	}
	var tags []string
	if from.source.IsZero() {
		tags, err = listTags(ctx, c.store(from), from.ref)
	}
	if err = errors.Join(err, b.unread); err != nil {
		c.warn("some versions or signatures may be missing: " + err.Error())
	}
	found := &Inspection{Bundle: b.describe(), Versions: versionTags(tags)}
	if refusal != nil {
		found.Refusal = refusal.Error()
	}
	return found, nil
}

// String describes it for a terminal.
func (i *Inspection) String() string {
	var out strings.Builder
	i.writeFacts(&out)
	writeFact(&out, "versions", cmp.Or(strings.Join(i.Versions, ", "), "none"))
	writeFact(&out, "policy", cmp.Or(i.Refusal, "allows it"))
	writeGrants(&out, "It can:", i.Grants)
	writeNotes(&out, "It brings:", i.Brings)
	writeNotes(&out, unsupportedTitle, i.Unsupported)
	writeNotes(&out, missingTitle, i.Missing)
	out.WriteString("\nFiles:\n")
	for _, f := range i.Files {
		fmt.Fprintf(&out, "  %9d  %s\n", f.Size, plain.Line(f.Path))
	}
	return out.String()
}
