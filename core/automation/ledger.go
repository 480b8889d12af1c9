package automation

import (
	"cmp"
	"fmt"
	"time"

	"kcode.invalid/kcode.git/core/internal/record"
)

const ledgerVersion = 1

// ledger is the path of the file in which a project's processes note what its hooks did. The rate
// limit is kept there too, so that neither a restart nor a second process resets it.
type ledger string

type ledgerFile struct {
	Version int                    `json:"version"`
	Hooks   map[string]ledgerEntry `json:"hooks"`
}

type ledgerEntry struct {
	Last time.Time `json:"last,omitzero"`
	// Rested is when the runs so far will no longer count against the rate.
	Rested time.Time `json:"rested,omitzero"`
	// Error is the latest problem.
	Error     string    `json:"error,omitempty"`
	ErrorTime time.Time `json:"error_time,omitzero"`
}

func (l ledger) read() (map[string]ledgerEntry, error) {
	var file ledgerFile
	err := record.Read(string(l), ledgerVersion, &file)
	return file.Hooks, err
}

func (l ledger) update(name string, change func(*ledgerEntry)) error {
	return record.Update(string(l), ledgerVersion, func(file *ledgerFile) error {
		file.Version = ledgerVersion
		if file.Hooks == nil {
			file.Hooks = map[string]ledgerEntry{}
		}
		entry := file.Hooks[name]
		change(&entry)
		file.Hooks[name] = entry
		return nil
	})
}

// charge allows MaxPerHour runs at once, and from then on spreads that many over each hour.
func (e *ledgerEntry) charge(h *hook) error {
	now, share := time.Now(), time.Hour/time.Duration(h.MaxPerHour)
	owed := min(max(e.Rested.Sub(now), 0), time.Hour) // any more is from a clock that was set back
	e.Rested = now.Add(owed)
	if h.submits() && owed+share > time.Hour {
		return fmt.Errorf("it is at its limit of %d runs an hour; if it is not in a loop, raise its max_per_hour", h.MaxPerHour)
	}
	e.Last = now
	if h.submits() {
		e.Rested = e.Rested.Add(share)
	}
	return nil
}

// afford says why a run would be refused now.
func (l ledger) afford(h *hook) error {
	entries, err := l.read()
	entry := entries[h.Name]
	return cmp.Or(err, entry.charge(h))
}

// begin notes a run, or refuses it.
func (l ledger) begin(h *hook) (refusal error) {
	if err := l.update(h.Name, func(e *ledgerEntry) { refusal = e.charge(h) }); err != nil {
		return fmt.Errorf("its runs cannot be counted: %w", err)
	}
	return refusal
}

// fail notes a hook's latest problem.
func (l ledger) fail(name, problem string) {
	// A file that cannot be used is reported by begin.
	_ = l.update(name, func(e *ledgerEntry) { e.Error, e.ErrorTime = problem, time.Now() })
}
