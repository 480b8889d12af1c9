package foreignplugin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// userOption is an item of userConfig.
type userOption struct {
	Type, Title, Description      string
	Sensitive, Required, Multiple bool
	Default                       any
	Min, Max                      *float64
}

func (r *reader) readSettings() error {
	for _, d := range r.declared {
		for _, name := range slices.Sorted(maps.Keys(d.UserConfig)) {
			setting, err := d.UserConfig[name].setting()
			if err == nil && !isIdentifier(strings.ReplaceAll(name, "-", "_")) {
				err = errors.New("needs a name of letters, digits and underscores")
			}
			if err != nil {
				return fmt.Errorf("%s: userConfig's %.80q %w", d.file, name, err)
			}
			r.Settings[name] = setting
		}
	}
	return nil
}

func (o userOption) setting() (s manifest.Setting, err error) {
	s = manifest.Setting{Description: cmp.Or(o.Description, o.Title), Min: o.Min, Max: o.Max}
	switch o.Type {
	case "", "string", "directory", "file":
		s.Type = "string"
		if o.Multiple {
			s.Type = "list"
		}
	case "number", "boolean":
		s.Type = o.Type
	default:
		return s, fmt.Errorf("has the type %.40q, but must have string, number, boolean, directory or file", o.Type)
	}
	if o.Sensitive {
		s.Type = manifest.Secret
	} else if text, isText := o.Default.(string); isText && (text != "" || s.Type == "string") {
		s.Default, err = s.Parse(text)
	} else if !isText && o.Default != nil {
		s.Default, err = s.Accept(o.Default)
	}
	if err != nil {
		return s, fmt.Errorf("has a default that %w", err)
	}
	s.Required = o.Required && s.Default == nil
	return s, nil
}
