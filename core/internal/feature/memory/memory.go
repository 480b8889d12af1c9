// Package memory keeps notes about a project from one session to the next.
//
// The notes are in one file that the project's processes share (notes.go). Searching and recalling go by the words
// that a note has in common with the query (search.go), and ask no model.
package memory

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	maxRecalled = 5
	maxFound    = 20
	// maxQuery keeps a long paste, which would match every note, from being searched whole.
	maxQuery = 4000
	// idleAfter is how long no turn must have run before notes are merged.
	idleAfter = time.Minute
)

type service struct {
	host *core.Host
	file
}

var (
	//go:embed memory.md
	memorySection string
	//go:embed recall.md
	recallSection string
)

// Attach mounts the memory tool, recall, /memory and the consolidator.
func Attach(h *core.Host) {
	m := service{h, file(filepath.Join(h.Project().StateDir(), "memory.json"))}
	idle := time.AfterFunc(idleAfter, m.consolidateIfEnabled)
	h.OnClose(func() { idle.Stop() })
	h.Mount(&core.Extension{
		Name: "memory", Builtin: true,
		Tools: []tool.Tool{{
			Name: "memory", View: tool.View{Title: "Memory"}, Run: tool.Func(m.run),
			Sections: map[string]string{"memory": memorySection, "recall": recallSection},
			Description: "Notes about this project that outlast the session. " +
				"text is the note to save, the words to search for, or the number to forget.",
			Schema: []byte(`{"type":"object","properties":{"action":{"enum":["save","search","forget"]},"text":{"type":"string"}},` +
				`"required":["action"]}`),
			Effects: tool.EffectsOf(func(_ tool.Call, args struct{ Action string }) ([]tool.Effect, error) {
				if args.Action == "search" {
					return []tool.Effect{{Kind: tool.Use, Target: args.Action}}, nil
				}
				return []tool.Effect{{Kind: tool.Control, Target: args.Action}}, nil
			}),
		}},
		Commands: []core.Command{{
			Name: "memory", Hint: "[save TEXT|search WORDS|forget N]", Description: "Show or change the notes about this project",
			Instant: true, Run: m.command,
		}},
		Hooks: core.Hooks{
			Input: m.recall,
			TurnStart: func(context.Context, *core.Session) error {
				idle.Stop()
				return nil
			},
			TurnEnd: func(context.Context, *core.Session) error {
				idle.Reset(idleAfter)
				return nil
			},
		},
	})
}

func (m service) consolidateIfEnabled() {
	if !m.host.Config().MemoryConsolidator.Enabled {
		return
	}
	if err := m.consolidate(); err != nil {
		m.host.Warn(context.Background(), "notes were not merged: %v", err)
	}
}

type request struct{ Action, Text string }

// arguments has the two names that models guess beside the schema's.
type arguments struct {
	Action, Text, Query string
	ID                  json.Number
}

func (m service) run(_ context.Context, _ tool.Call, args arguments) (tool.Result, error) {
	text, err := m.perform(request{args.Action, cmp.Or(args.Text, args.Query, args.ID.String())}, maxFound, note.String)
	return tool.Result{Text: text}, err
}

func (m service) command(_ context.Context, _ *core.Session, args string) (core.Output, error) {
	action, text, _ := strings.Cut(args, " ")
	if action == "" {
		action = "search"
	}
	asListItem := func(n note) string { return fmt.Sprintf("- **%d** %s", n.ID, plain.Line(n.Text)) }
	text, err := m.perform(request{strings.ToLower(action), text}, maxNotes, asListItem)
	return core.Output{Text: text}, err
}

// perform carries out a request. It lists the latest notes for a search without words.
func (m service) perform(req request, limit int, show func(note) string) (string, error) {
	switch req.Action {
	case "save":
		id, err := m.save(req.Text)
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("Saved as note %d.", id), nil
	case "forget":
		if err := m.forget(req.Text); err != nil {
			return "", err
		}
		return "Forgotten.", nil
	case "search":
		notes, err := m.live()
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(req.Text) != "" {
			notes = search(notes, req.Text, limit)
		}
		if len(notes) == 0 {
			return "No notes were found.", nil
		}
		return list(notes[max(len(notes)-limit, 0):], show), nil
	}
	return "", fmt.Errorf("%q is not save, search or forget", req.Action)
}

func list(notes []note, show func(note) string) string {
	lines := make([]string, len(notes))
	for i, n := range notes {
		lines[i] = show(n)
	}
	return strings.Join(lines, "\n")
}

// recall attaches notes to the user's message, so the cached prefix stays as it is. It leaves out
// those that the model can still see.
func (m service) recall(_ context.Context, s *core.Session, in *core.Input) error {
	if !m.host.Config().Memory.AutoRecall {
		return nil
	}
	notes, err := m.live()
	if len(notes) == 0 {
		return err
	}
	notes = search(notes, plain.Ends(in.Text, maxQuery), maxRecalled)
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type == sessionlog.CompactionEntry || len(notes) == 0 {
			break
		}
		if e.HasRole(model.User) {
			text := e.Message.Text()
			notes = slices.DeleteFunc(notes, func(n note) bool { return strings.Contains(text, n.String()) })
		}
	}
	if len(notes) > 0 {
		in.Context = append(in.Context, sessionlog.Note("Saved notes that may bear on this:\n"+list(notes, note.String)))
	}
	return nil
}
