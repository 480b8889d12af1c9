package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Arguments checks the arguments of a tool, and returns those to run it with. They are args itself,
// unless the schema refuses a null that a model sent for an argument that it meant to leave out.
// A nil schema takes any object.
func (s *Schema) Arguments(args json.RawMessage) (json.RawMessage, error) {
	var fields object
	if err := json.Unmarshal(args, &fields); err != nil || fields == nil {
		return args, errors.New(`they must be a JSON object, such as {"name": "value"}`)
	}
	if s == nil {
		return args, nil
	}
	if err := s.checkSpelling(fields); err != nil {
		return args, err
	}
	err := s.validate(fields, len(args))
	if err == nil {
		return args, nil
	}
	given := len(fields)
	maps.DeleteFunc(fields, func(_ string, value any) bool { return value == nil })
	if len(fields) < given && s.validate(fields, len(args)) == nil {
		return withoutNulls(args)
	}
	return args, fmt.Errorf("%w%s", err, s.usage())
}

// checkSpelling refuses an argument that has a declared one's name in another letter case. Go reads
// "Command" as "command" and a gate does not, so the two would judge different calls.
func (s *Schema) checkSpelling(fields object) error {
	for key := range fields {
		if s.root.Properties[key] != nil {
			continue
		}
		for name := range s.root.Properties {
			if strings.EqualFold(name, key) {
				return fmt.Errorf("%q must be spelled %q", key, name)
			}
		}
	}
	return nil
}

// withoutNulls keeps the text of the other members, so that large numbers stay exact.
func withoutNulls(args json.RawMessage) (json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(args, &fields); err != nil {
		return args, err
	}
	maps.DeleteFunc(fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return json.Marshal(fields)
}

// usage returns "; it takes path, and optionally limit, offset", or "" if there are no names or too many.
func (s *Schema) usage() string {
	const most = 30
	required := s.root.Required
	optional := slices.Sorted(maps.Keys(s.root.Properties))
	optional = slices.DeleteFunc(optional, func(name string) bool { return slices.Contains(required, name) })
	var parts []string
	if len(required) > 0 {
		parts = append(parts, strings.Join(required, ", "))
	}
	if len(optional) > 0 {
		parts = append(parts, "optionally "+strings.Join(optional, ", "))
	}
	if len(parts) == 0 || len(required)+len(optional) > most {
		return ""
	}
	return "; it takes " + strings.Join(parts, ", and ")
}
