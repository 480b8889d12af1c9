package settings

import (
	"context"
	"errors"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

func addFolder(_ context.Context, s *core.Session, dir string) (core.Output, error) {
	if dir == "" {
		return core.Output{}, errors.New("name a folder, as in /add-dir ../library")
	}
	_, from := s.Folders()
	path, err := s.Host().AddFolder(from, strings.Trim(dir, `"'`))
	if err != nil {
		return core.Output{}, err
	}
	text := plain.Code(path) + " counts as a part of the project until kcode ends. To keep it, list it in `permissions.add_dirs`."
	return core.Output{Text: text}, nil
}

// tellOfFolders adds a note to a prompt unless the model can still see one with the same list. The system prompt
// cannot say it, as that must not change.
func tellOfFolders(_ context.Context, s *core.Session, in *core.Input) error {
	added := s.Host().AddedFolders()
	if len(added) == 0 {
		return nil
	}
	note := sessionlog.Note("You may also read and edit in these folders: " + strings.Join(added, ", "))
	for _, e := range slices.Backward(s.Entries()) {
		if e.Type == sessionlog.CompactionEntry {
			break
		}
		if e.HasRole(model.User) && strings.Contains(e.Message.Text(), note) {
			return nil
		}
	}
	in.Context = append(in.Context, note)
	return nil
}
