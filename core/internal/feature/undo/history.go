package undo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/oklog/ulid/v2"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/feature/undo/internal/journal"
	"kcode.invalid/kcode.git/core/sessionlog"
)

// The kinds of custom entry: a [checkpoint], and a [transaction].
const (
	checkpointKind  = "core.checkpoint"
	transactionKind = "core.undo"
)

const formatVersion = 2

// checkpoint says that the changes in a journal were made at this place in the conversation.
type checkpoint struct {
	Version int    `json:"version"`
	Journal string `json:"journal"`
}

func appendEntry(s *core.Session, kind string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = s.AppendCustom(kind, data)
	return err
}

// readHead reads what the entries of both kinds have in common.
func readHead(e sessionlog.Entry) (head checkpoint, err error) {
	if err := json.Unmarshal(e.Data, &head); err != nil {
		return head, fmt.Errorf("entry %s of the session is damaged: %w", e.ID, err)
	}
	if head.Version > formatVersion {
		return head, fmt.Errorf("a checkpoint has format version %d, and this kcode reads up to %d; upgrade kcode",
			head.Version, formatVersion)
	}
	if _, err := ulid.ParseStrict(head.Journal); err != nil && head.Version == formatVersion {
		return head, fmt.Errorf("entry %s of the session names no journal", e.ID)
	}
	return head, nil
}

func isCustom(e sessionlog.Entry, kind string) bool {
	return e.Type == sessionlog.CustomEntry && e.Kind == kind
}

// history is what was done to files in a part of a conversation.
type history struct {
	changes []journal.Change
	// gaps says, in sentences, what is not known.
	gaps []string
	// version1 is set if some changes come from entries of the first format.
	version1 *version1
}

// history reads the journals that entries name.
func (r *recorder) history(entries []sessionlog.Entry) (*history, error) {
	h := &history{}
	for _, e := range entries {
		if !isCustom(e, checkpointKind) {
			continue
		}
		if err := r.addEntry(h, e); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// addEntry adds the changes of a checkpoint, or the steps of a transaction.
func (r *recorder) addEntry(h *history, e sessionlog.Entry) error {
	head, err := readHead(e)
	if err != nil {
		return err
	}
	if head.Version < formatVersion {
		return r.addVersion1(h, e)
	}
	j, err := journal.Read(r.dir, head.Journal)
	if errors.Is(err, fs.ErrNotExist) {
		h.addGap("The record of some changes to files is gone, so those stay.")
		return nil
	}
	if err != nil {
		return err
	}
	h.changes = append(h.changes, j.Changes...)
	for _, gap := range j.Gaps {
		h.addGap(gap)
	}
	return nil
}

func (h *history) addGap(sentence string) {
	if !slices.Contains(h.gaps, sentence) {
		h.gaps = append(h.gaps, sentence)
	}
}

// contents returns the packs that hold what a history's changes replaced. The caller closes them.
func (r *recorder) contents(ctx context.Context, h *history) (*journal.Packs, error) {
	if h.version1 != nil {
		if err := r.importVersion1(ctx, h); err != nil {
			return nil, err
		}
	}
	return journal.OpenPacks(r.dir), nil
}
