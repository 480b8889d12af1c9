package registry

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/registry/internal/disk"
)

const (
	unsupportedTitle = "Unlike in the agent that it was written for:"
	missingTitle     = "It lacks these; if it needs them, clone its repository and install that folder:"
)

// Proposal is an install or an update that waits for [Options.Review].
type Proposal struct {
	Bundle
	Scope Scope
	// Previous is the version that it would replace, if any.
	Previous string
	// NewGrants are those that the previous version did not hold.
	NewGrants manifest.Grants
	// Changes are the files that differ from the installed ones.
	Changes []Change
	// Checks are the policy's that it has passed, of "validate" and "test".
	Checks []string
	// NeedsConsent is false only for an update with no new grants, from the same repository.
	NeedsConsent bool

	update         bool
	oldDir, newDir string
	// movedFrom is the old repository, where a marketplace now names another.
	movedFrom string
}

// Change is a file that is "added", "changed" or "removed".
type Change struct {
	Path  string `json:"path"`
	State string `json:"state"`
}

// Question returns the line that asks for consent. It is for kcode's own modules, and may change in any release.
func (p *Proposal) Question() string {
	if p.update {
		if next := titled("", p.Version, p.Commit); next != p.Previous && p.Previous != "" {
			return plain.Line(fmt.Sprintf("Update %s from %s to %s?", p.Name, p.Previous, next))
		}
		return fmt.Sprintf("Update %s?", p.Name)
	}
	return fmt.Sprintf("Install %s for %s?", titled(p.Name, p.Version, p.Commit),
		map[Scope]string{User: "you, in every project", Project: "this project"}[p.Scope])
}

// String returns the consent screen, as plain text that is safe for a terminal. For an update it shows
// only the grants that are new.
func (p *Proposal) String() string {
	var out strings.Builder
	p.writeFacts(&out)
	if p.Previous != "" {
		writeFact(&out, "replaces", p.Previous)
	}
	if p.movedFrom != "" {
		writeFact(&out, "! MOVED", "it came from "+p.movedFrom)
	}
	if len(p.Checks) > 0 {
		writeFact(&out, "passed", strings.Join(p.Checks, ", "))
	}
	if len(p.Changes) > 0 {
		out.WriteString("\nFiles:\n")
	}
	const shown = 30
	for _, change := range p.Changes[:min(len(p.Changes), shown)] {
		fmt.Fprintf(&out, "  %-8s %s\n", change.State, plain.Line(change.Path))
	}
	if len(p.Changes) > shown {
		fmt.Fprintf(&out, "  and %d more\n", len(p.Changes)-shown)
	}
	switch {
	case !p.update:
		writeGrants(&out, "It can:", p.Grants)
		p.writeContent(&out)
	case len(p.NewGrants) > 0:
		writeGrants(&out, "With this update it can also:", p.NewGrants)
	default:
		out.WriteString("\nIt asks for no new grants.\n")
	}
	writeNotes(&out, unsupportedTitle, p.Unsupported)
	writeNotes(&out, missingTitle, p.Missing)
	return out.String()
}

func (b *Bundle) writeFacts(out *strings.Builder) {
	fmt.Fprintf(out, "%s (%s)\n", titled(b.Name, b.Version, ""), b.Kind)
	if b.Description != "" {
		writeFact(out, "about", plain.Clip(b.Description, 300))
	}
	for _, fact := range [][2]string{{"listed", b.Marketplace}, {"source", b.Source}, {"path", b.Path}, {"commit", b.Commit}} {
		if fact[1] != "" {
			writeFact(out, fact[0], fact[1])
		}
	}
	writeFact(out, "digest", b.Digest)
	if len(b.Signers) == 0 {
		writeFact(out, "signed", "no")
	}
	for _, s := range b.Signers[:min(len(b.Signers), 4)] {
		if s.KeyFile != "" {
			writeFact(out, "signed", "verified with "+s.KeyFile)
		} else {
			writeFact(out, "signed", fmt.Sprintf("not verified; it names the key %.44q", cmp.Or(s.Key, "unknown")))
		}
	}
}

func writeFact(out *strings.Builder, name, value string) {
	fmt.Fprintf(out, "  %-9s %s\n", name, plain.Line(value))
}

func writeGrants(out *strings.Builder, title string, grants manifest.Grants) {
	if len(grants) == 0 {
		out.WriteString("\nIt asks for no grants.\n")
		return
	}
	out.WriteString("\n" + title + "\n")
	for _, dangerous := range []bool{true, false} {
		for _, g := range grants {
			if g.Dangerous() == dangerous {
				fmt.Fprintf(out, "  %s %s [%s]\n", map[bool]string{true: "! RISKY:", false: "-"}[dangerous], g.Describe(), g.Capability)
			}
		}
	}
}

func writeNotes(out *strings.Builder, title string, notes []string) {
	const shown = 20
	if len(notes) > 0 {
		out.WriteString("\n" + title + "\n")
	}
	for _, note := range notes[:min(len(notes), shown)] {
		fmt.Fprintf(out, "  - %s\n", plain.Clip(plain.Line(note), 400))
	}
	if len(notes) > shown {
		fmt.Fprintf(out, "  and %d more, which `kcode plugins validate` lists\n", len(notes)-shown)
	}
}

// writeContent names the part of a plugin that needs no grant, yet steers the agent.
func (b *Bundle) writeContent(out *strings.Builder) {
	if len(b.Brings) > 0 {
		writeNotes(out, "It brings:", b.Brings)
		return
	}
	var kinds []string
	for _, kind := range []string{"commands", "skills", "agents", "output-styles"} {
		for _, f := range b.Files {
			if strings.HasPrefix(strings.ToLower(f.Path), kind+"/") {
				kinds = append(kinds, kind)
				break
			}
		}
	}
	if len(kinds) > 0 {
		fmt.Fprintf(out, "It brings instructions for the agent: %s.\n", strings.Join(kinds, ", "))
	}
}

// Diff returns the changes as a unified diff that is safe for a terminal. It works only during the review.
// It is for kcode's own modules, and may change in any release.
func (p *Proposal) Diff() string {
	var out strings.Builder
	for _, change := range p.Changes {
		before, beforeOK := readText(p.oldDir, change.Path, change.State != "added")
		after, afterOK := readText(p.newDir, change.Path, change.State != "removed")
		if beforeOK && afterOK {
			out.WriteString(udiff.Unified("a/"+change.Path, "b/"+change.Path, before, after))
		} else {
			fmt.Fprintf(&out, "%s is %s, and is binary or past 1 MB\n", change.Path, change.State)
		}
	}
	return plain.Text(out.String())
}

func readText(dir, name string, exists bool) (text string, ok bool) {
	if !exists {
		return "", true
	}
	data, err := disk.Read(filepath.Join(dir, name), 1<<20)
	return string(data), err == nil && !bytes.Contains(data, []byte{0})
}
