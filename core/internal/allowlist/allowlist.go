// Package allowlist keeps the allow rules that a user adds by answering a question or with /permissions.
package allowlist

import (
	"fmt"
	"slices"
	"sync"

	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/support/record"
)

const version = 1

// stored is a list's file.
type stored struct {
	Version int      `json:"version"`
	Allow   []string `json:"allow"`
}

// List is a set of allow rules. It is safe for concurrent use.
type List struct {
	// File, if set, is where the list is stored. Other processes may change it there.
	File string

	mu    sync.Mutex
	rules access.Rules
}

// Rules returns the rules, which must not be changed. A nil list has none.
func (l *List) Rules() access.Rules {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.rules
}

// Texts returns the rules as a user writes them.
func (l *List) Texts() []string { return textsOf(l.Rules()) }

func textsOf(rules access.Rules) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.String())
	}
	return texts
}

// Add adds all the rules, or none if one is not valid.
func (l *List) Add(texts ...string) error {
	added, err := access.ParseRules(texts)
	if err != nil {
		return err
	}
	return l.change(func(rules access.Rules) access.Rules { return slices.Concat(rules, added) })
}

// Remove removes a rule, however it is spaced, and reports whether it was there.
func (l *List) Remove(text string) (found bool, err error) {
	named, _ := access.ParseRules([]string{text}) // what is no rule is in no list
	isNamed := func(rule access.Rule) bool { return slices.Contains(named, rule) }
	if !slices.ContainsFunc(l.Rules(), isNamed) {
		return false, nil
	}
	return true, l.change(func(rules access.Rules) access.Rules { return slices.DeleteFunc(slices.Clone(rules), isNamed) })
}

// Load reads the file, which need not exist.
func (l *List) Load() error {
	var saved stored
	if err := record.Read(l.File, version, &saved); err != nil {
		return err
	}
	rules, err := access.ParseRules(saved.Allow)
	if err != nil {
		return fmt.Errorf("%s: %w", l.File, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = rules
	return nil
}

// change replaces the rules, which are those of the file if the list has one.
func (l *List) change(edit func(access.Rules) access.Rules) error {
	if l.File == "" {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.rules = edit(l.rules)
		return nil
	}
	err := record.Update(l.File, version, func(s *stored) error {
		rules, err := access.ParseRules(s.Allow)
		if err != nil {
			return fmt.Errorf("%s: %w", l.File, err)
		}
		s.Version, s.Allow = version, slices.Compact(slices.Sorted(slices.Values(textsOf(edit(rules)))))
		return nil
	})
	if err != nil {
		return err
	}
	return l.Load()
}
