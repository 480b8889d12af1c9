package settings

import (
	"context"
	"errors"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/sessionlog"
	"kcode.invalid/kcode.git/core/support/plain"
)

// folders adds folders to the project, and tells the model of them.
type folders struct {
	host *core.Host
	// told holds the list that each session's model last heard, by the session's ID.
	told sync.Map
}

func (f *folders) add(_ context.Context, s *core.Session, dir string) (core.Output, error) {
	if dir == "" {
		return core.Output{}, errors.New("name a folder, as in /add-dir ../library")
	}
	_, from := s.Folders()
	path, err := f.host.AddFolder(from, strings.Trim(dir, `"'`))
	if err != nil {
		return core.Output{}, err
	}
	text := plain.Code(path) + " counts as a part of the project until kcode ends. To keep it, list it in `permissions.add_dirs`."
	return core.Output{Text: text}, nil
}

// tellModel adds a note to a prompt when the list has changed. The system prompt cannot say it, as that must not change.
func (f *folders) tellModel(_ context.Context, s *core.Session, in *core.Input) error {
	list := strings.Join(f.host.AddedFolders(), ", ")
	if list == "" {
		return nil
	}
	if before, _ := f.told.Swap(s.ID(), list); before != list {
		in.Context = append(in.Context, sessionlog.Note("You may also read and edit in these folders: "+list))
	}
	return nil
}

func (f *folders) forget(_ context.Context, s *core.Session) error {
	f.told.Delete(s.ID())
	return nil
}
