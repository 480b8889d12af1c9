package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// maxFanOut bounds the schemas that references may apply to one value.
const maxFanOut = 10_000

type reference struct {
	from    object
	keyword string
	to      *url.URL
}

// At returns what a JSON pointer, such as "/$defs/a", names in a decoded document, or nil.
func At(document any, pointer string) any {
	if pointer == "" {
		return document
	}
	for step := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		switch container := document.(type) {
		case object:
			document = container[unescape(step)]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(container) {
				return nil
			}
			document = container[i]
		default:
			return nil
		}
	}
	return document
}

func unescape(step string) string {
	return strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
}

func (r *rewriter) target(uri *url.URL) any {
	if !strings.HasPrefix(uri.Fragment, "/") {
		return r.named[uri.String()]
	}
	resource := *uri
	resource.Fragment, resource.RawFragment = "", ""
	return At(r.named[resource.String()], uri.Fragment)
}

// adoptStrays makes a member of "$defs" of each schema that a reference finds under a root key that is
// no keyword, such as OpenAPI's "components". Only what keywords hold gets to the validator.
func adoptStrays(root object) error {
	adopted, size := object{}, 0
	for queue := []any{root}; len(queue) > 0; queue = queue[1:] {
		s, _ := queue[0].(object)
		for _, child := range children(s) {
			queue = append(queue, child)
		}
		ref, _ := s["$ref"].(string)
		pointer, _ := url.PathUnescape(ref)
		steps := strings.Split(pointer, "/")
		if len(steps) < 2 || steps[0] != "#" || slices.Contains(keywords(), steps[1]) || At(root, pointer[1:]) == nil {
			continue
		}
		name := fmt.Sprintf("kcode-%x", pointer)
		s["$ref"] = "#/$defs/" + name
		if adopted[name] != nil {
			continue
		}
		// It is copied because one stray may lie inside another.
		text, _ := json.Marshal(At(root, pointer[1:])) // it was decoded from JSON
		size += len(text)
		if size > maxStrayBytes {
			return fmt.Errorf("its references outside $defs name more than %d bytes", maxStrayBytes)
		}
		var stray any
		_ = json.Unmarshal(text, &stray)
		adopted[name], queue = stray, append(queue, stray)
	}
	if len(adopted) > 0 {
		own, _ := root["$defs"].(object)
		maps.Copy(adopted, own)
		root["$defs"] = adopted
	}
	return nil
}

const maxStrayBytes = 1 << 20

// movedStore is the member of "$defs" that takes in a schema's "definitions".
const movedStore = "kcode-definitions"

// mergeStores moves "definitions" into the "$defs" beside it, since the validator takes only one of
// the two, and has the pointers that lead through it follow.
func (r *rewriter) mergeStores() {
	for _, ref := range r.refs {
		steps := strings.Split(ref.to.Fragment, "/")
		resource := *ref.to
		resource.Fragment, resource.RawFragment = "", ""
		at, moved := r.named[resource.String()], false
		for i := 1; i < len(steps); i++ {
			s, _ := at.(object)
			at = At(at, "/"+steps[i])
			if steps[i] == "definitions" && r.twoStores[identity(s)] != nil {
				steps[i], moved = "$defs/"+movedStore+"/$defs", true
			}
		}
		if moved {
			ref.to.Fragment, ref.to.RawFragment = strings.Join(steps, "/"), ""
			address, _, _ := strings.Cut(ref.from[ref.keyword].(string), "#")
			ref.from[ref.keyword] = address + "#" + ref.to.EscapedFragment()
		}
	}
	for _, s := range r.twoStores {
		s["$defs"].(object)[movedStore] = object{"$defs": s["definitions"]}
		delete(s, "definitions")
	}
}

// checkReferences refuses references that lead nowhere, and those that go round or multiply without
// moving on to a part of the value. A cycle of that kind would overflow the validator's stack.
func (r *rewriter) checkReferences() error {
	g := graph{targets: map[uintptr][]any{}, sizes: map[uintptr]int{}}
	for _, ref := range r.refs {
		target := r.target(ref.to)
		if target == nil {
			return fmt.Errorf("%s %q names nothing inside the schema", ref.keyword, ref.from[ref.keyword])
		}
		from := identity(ref.from)
		g.targets[from] = append(g.targets[from], target)
		if ref.keyword != "$dynamicRef" {
			continue
		}
		for _, other := range r.named {
			if s, ok := other.(object); ok && s["$dynamicAnchor"] == ref.to.Fragment {
				g.targets[from] = append(g.targets[from], s)
			}
		}
	}
	for _, ref := range r.refs {
		if _, err := g.size(ref.from); err != nil {
			return err
		}
	}
	return nil
}

// graph is the schemas that apply to the same value as each other.
type graph struct {
	targets map[uintptr][]any
	// sizes holds zero for a schema that is being measured.
	sizes map[uintptr]int
}

func identity(s object) uintptr { return reflect.ValueOf(s).Pointer() }

func (g graph) size(schema any) (int, error) {
	s, ok := schema.(object)
	if !ok {
		return 1, nil
	}
	id := identity(s)
	if size, seen := g.sizes[id]; seen {
		if size == 0 {
			return 0, errors.New("a $ref leads back to itself without entering a property or an item")
		}
		return size, nil
	}
	g.sizes[id] = 0
	next := g.targets[id]
	for keyword, child := range children(s) {
		switch keyword {
		case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies":
			next = append(next, child)
		}
	}
	total := 1
	for _, child := range next {
		size, err := g.size(child)
		if err != nil {
			return 0, err
		}
		total += size
		if total > maxFanOut {
			return 0, fmt.Errorf("its references apply more than %d schemas to one value", maxFanOut)
		}
	}
	g.sizes[id] = total
	return total, nil
}
