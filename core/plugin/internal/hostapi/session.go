package hostapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/instance"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
	"kcode.invalid/kcode.git/core/tool"
)

const maxEntryKind = 100

var entryRate = instance.Rate{Name: "entry", Burst: 200, Period: time.Second}

// SessionOf returns the session in which a handler acts.
func SessionOf(c bind.Call) (*core.Session, error) {
	if err := AfterLoad(c); err != nil {
		return nil, err
	}
	s := core.SessionFrom(c)
	if s == nil {
		return nil, errors.New("there is no conversation here; call it from a command, or from an event's handler")
	}
	return s, nil
}

// AppendEntry adds an entry to the session that the user sees and the model does not.
func (f *Funcs) AppendEntry(c bind.Call, kind string, data json.RawMessage) error {
	s, err := SessionOf(c)
	switch {
	case err != nil:
		return err
	case kind == "" || len(kind) > maxEntryKind || strings.HasPrefix(kind, "core."):
		return fmt.Errorf(`the kind must have 1 to %d bytes and not start with "core."; use one such as "%s:note"`, maxEntryKind, f.plugin.Name)
	case len(data) > tool.MaxText:
		return fmt.Errorf("the data has %d bytes, which is past the limit of %d", len(data), tool.MaxText)
	case !f.plugin.Take(entryRate):
		return fmt.Errorf("the limit is %d entries at once, then one a second", entryRate.Burst)
	}
	_, err = s.AppendCustom(kind, wire.Object(data))
	return err
}
