package spec

import (
	"iter"
	"maps"
	"slices"
)

type object = map[string]any

// node is a value in a description, with the file that its references start from. Its methods take a
// value of the wrong kind for an absent one.
type node struct {
	value any
	file  *file
}

func (n node) isObject() bool {
	_, ok := n.value.(object)
	return ok
}

func (n node) get(key string) node {
	members, _ := n.value.(object)
	return node{members[key], n.file}
}

func (n node) text(key string) string {
	text, _ := n.get(key).value.(string)
	return text
}

func (n node) flag(key string) bool { return n.get(key).value == true }

func (n node) texts(key string) (texts []string) {
	for _, item := range n.get(key).items() {
		if text, ok := item.value.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

func (n node) items() (items []node) {
	values, _ := n.value.([]any)
	for _, value := range values {
		items = append(items, node{value, n.file})
	}
	return items
}

// members yields an object's members in the order of their names.
func (n node) members() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		members, _ := n.value.(object)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if !yield(name, node{members[name], n.file}) {
				return
			}
		}
	}
}
