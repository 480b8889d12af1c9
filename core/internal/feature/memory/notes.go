package memory

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/support/record"
)

const (
	notesVersion = 1
	maxNotes     = 5000
	maxNoteSize  = 4000
)

type note struct {
	ID   int       `json:"id"`
	Text string    `json:"text"`
	Time time.Time `json:"time"`
	// MergedInto is the note that says all that this one does. A merged note is kept, but not recalled.
	MergedInto int `json:"merged_into,omitempty"`
}

func (n note) String() string {
	return fmt.Sprintf("%d. %s (%s)", n.ID, n.Text, n.Time.Format(time.DateOnly))
}

type notebook struct {
	Version int `json:"version"`
	// LastID keeps a forgotten note's number from being used again.
	LastID int    `json:"last_id"`
	Notes  []note `json:"notes"`
}

// file is the path of a project's notebook, which several processes may share.
type file string

// live returns the notes that are not merged, oldest first.
func (f file) live() ([]note, error) {
	var book notebook
	err := record.Read(string(f), notesVersion, &book)
	return slices.DeleteFunc(book.Notes, func(n note) bool { return n.MergedInto != 0 }), err
}

func (f file) update(change func(*notebook) error) error {
	return record.Update(string(f), notesVersion, func(book *notebook) error {
		book.Version = notesVersion
		return change(book)
	})
}

func (f file) save(text string) (id int, err error) {
	if text = strings.TrimSpace(text); text == "" || len(text) > maxNoteSize {
		return 0, fmt.Errorf("a note's text must have 1 to %d bytes, not %d; save one fact a note", maxNoteSize, len(text))
	}
	err = f.update(func(book *notebook) error {
		if i := slices.IndexFunc(book.Notes, func(n note) bool { return n.MergedInto == 0 && n.Text == text }); i >= 0 {
			id = book.Notes[i].ID
			return nil
		}
		if len(book.Notes) >= maxNotes {
			return fmt.Errorf("there are %d notes, which is the limit; forget some first", maxNotes)
		}
		book.LastID++
		id = book.LastID
		book.Notes = append(book.Notes, note{ID: book.LastID, Text: text, Time: time.Now().Truncate(time.Second)})
		return nil
	})
	return id, err
}

// forget takes a note's number or its whole text. The notes that were merged into it go with it.
func (f file) forget(which string) error {
	return f.update(func(book *notebook) error {
		which = strings.TrimSpace(which)
		i := slices.IndexFunc(book.Notes, func(n note) bool { return fmt.Sprint(n.ID) == which || strings.EqualFold(n.Text, which) })
		if i < 0 {
			return fmt.Errorf("no note has the number or the text %q; search shows the numbers", which)
		}
		id := book.Notes[i].ID
		book.Notes = slices.DeleteFunc(book.Notes, func(n note) bool { return n.ID == id || n.MergedInto == id })
		return nil
	})
}

// consolidate merges each note into a later one that has all its words, in the same order, and few more.
// Nothing is reworded, so nothing can be lost, and no model is asked.
func (f file) consolidate() error {
	notes, err := f.live()
	if err != nil {
		return err
	}
	// into maps a note's ID to the one that it merges into, and having a word to the later notes that have it.
	into, having, words := map[int]int{}, map[string][]int{}, make([][]string, len(notes))
	for i, n := range slices.Backward(notes) {
		if words[i] = terms(n.Text); len(words[i]) == 0 {
			continue
		}
		rarest := slices.MinFunc(words[i], func(a, b string) int { return len(having[a]) - len(having[b]) })
		if j := slices.IndexFunc(having[rarest], func(later int) bool { return restates(words[later], words[i]) }); j >= 0 {
			into[n.ID] = notes[having[rarest][j]].ID
			continue
		}
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words[i]))) {
			having[word] = append(having[word], i)
		}
	}
	if len(into) == 0 {
		return nil
	}
	return f.update(func(book *notebook) error {
		for i, n := range book.Notes {
			target := max(into[n.ID], into[n.MergedInto])
			if target != 0 && slices.ContainsFunc(book.Notes, func(n note) bool { return n.ID == target }) {
				book.Notes[i].MergedInto = target
			}
		}
		return nil
	})
}

func restates(later, earlier []string) bool {
	rest := earlier
	for _, word := range later {
		if len(rest) > 0 && word == rest[0] {
			rest = rest[1:]
		}
	}
	return len(rest) == 0 && len(later) <= 2*len(earlier)
}
