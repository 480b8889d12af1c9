// Package schema validates JSON against draft-07, 2019-09 and 2020-12 schemas.
//
// The validator underneath knows the first and the last. This package rewrites a schema into what
// it takes, refuses the ones that it would never finish with, and words its errors for a model.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	draft07   = "http://json-schema.org/draft-07/schema#"
	draft2019 = "https://json-schema.org/draft/2019-09/schema"
	draft2020 = "https://json-schema.org/draft/2020-12/schema"
)

// maxDepth bounds the nesting of a schema, and of a value for a schema with references. The
// validator's time grows faster than the depth.
const maxDepth = 64

// Schema is a compiled schema. It is safe for concurrent use.
type Schema struct {
	resolved *jsonschema.Resolved
	hasRefs  bool
	// written puts patterns back as the schema has them.
	written *strings.Replacer
}

// Compile prepares a schema. One without "$schema" is draft-07. It loads no outside reference.
func Compile(raw []byte) (*Schema, error) {
	var root any
	if err := json.Unmarshal(raw, &root); err != nil {
		return nil, err
	}
	r := &rewriter{draft: draft07, named: map[string]any{}, twoStores: map[uintptr]object{}, loose: map[uintptr]bool{}}
	if object, ok := root.(map[string]any); ok {
		var err error
		if r.draft, err = draftOf(object["$schema"]); err != nil {
			return nil, err
		}
	}
	if err := r.rewriteRoot(root); err != nil {
		return nil, err
	}
	data, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(data, &parsed); err != nil {
		return nil, err
	}
	parsed.Schema = draft2020
	if r.draft == draft07 {
		parsed.Schema = draft07
	}
	resolved, err := parsed.Resolve(&jsonschema.ResolveOptions{BaseURI: rootURI})
	if err != nil {
		return nil, err
	}
	return &Schema{resolved: resolved, hasRefs: len(r.refs) > 0, written: strings.NewReplacer(r.written...)}, nil
}

func draftOf(declared any) (string, error) {
	if declared == nil {
		return draft07, nil
	}
	bare := func(uri string) string {
		_, rest, _ := strings.Cut(uri, "://")
		return strings.TrimSuffix(rest, "#")
	}
	for _, draft := range []string{draft07, draft2019, draft2020} {
		if uri, _ := declared.(string); bare(uri) == bare(draft) {
			return draft, nil
		}
	}
	return "", fmt.Errorf("$schema is %v; draft-07, 2019-09 and 2020-12 are supported", declared)
}

// Validate checks JSON text. Its error names the field and the rule.
func (s *Schema) Validate(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	if s.hasRefs && deeperThan(value, maxDepth) {
		return fmt.Errorf("it is nested more than %d deep", maxDepth)
	}
	if err := s.resolved.Validate(value); err != nil {
		return errors.New(explain(err, s.written))
	}
	return nil
}

func deeperThan(value any, depth int) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			if depth == 0 || deeperThan(member, depth-1) {
				return true
			}
		}
	case []any:
		for _, item := range value {
			if depth == 0 || deeperThan(item, depth-1) {
				return true
			}
		}
	}
	return false
}
