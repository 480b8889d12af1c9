package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxDepth bounds the nesting of a schema, and of a value that a schema's references follow. The
// validator's time grows faster than the depth.
const maxDepth = 64

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	*translation
	resolved *jsonschema.Resolved
	// stepping is held while the translation's steps hold the numbers of one value.
	stepping sync.Mutex
}

// Compile prepares a schema. Its error names the keyword that cannot be used.
func Compile(text []byte) (*Schema, error) {
	doc, err := readDocument(text)
	if err != nil {
		return nil, err
	}
	t, err := translate(doc)
	if err != nil {
		return nil, err
	}
	if err := t.checkFanOut(); err != nil {
		return nil, err
	}
	resolved, err := t.root.Resolve(nil)
	if err != nil {
		return nil, err
	}
	return &Schema{translation: t, resolved: resolved}, nil
}

// CompileWhole is [Compile] for values that nothing else will check. It refuses a schema that cannot be enforced in full.
func CompileWhole(text []byte) (*Schema, error) {
	s, err := Compile(text)
	if err == nil && len(s.skipped) > 0 {
		return nil, fmt.Errorf("the pattern %.200q cannot be checked; write it in RE2's syntax, with any lookahead straight after its ^",
			slices.Min(s.skipped))
	}
	return s, err
}

// Check returns the first fault for which a model service would refuse the schema of a tool's
// arguments, and with it the whole request. An absent schema has none. Unlike [Compile], it lets
// pass what is sound but cannot be enforced here, such as a reference to another document.
func Check(text []byte) error {
	if text == nil {
		return nil
	}
	doc, err := readDocument(text)
	if err != nil {
		return err
	}
	root, ok := doc.root.(object)
	if !ok {
		return errors.New("it is not a JSON object")
	}
	if kind, typed := root["type"]; typed && !includes(kind, "object") {
		return fmt.Errorf(`its type is %v, and arguments are an "object"`, kind)
	}
	return doc.checkPointers()
}

// Validate checks JSON text. Its error names the field and the rule.
func (s *Schema) Validate(text []byte) error {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	return s.validate(value, len(text))
}

// validate checks a decoded value, whose text had size bytes.
func (s *Schema) validate(value any, size int) error {
	if len(s.defs) > 0 {
		strays, err := s.rehearse(value, size)
		if err != nil {
			return err
		}
		if len(s.steps) > 0 {
			s.stepping.Lock()
			defer s.stepping.Unlock()
			s.refuseStrays(strays)
		}
	}
	if err := s.resolved.Validate(value); err != nil {
		return errors.New(s.explain(err.Error()))
	}
	return nil
}
