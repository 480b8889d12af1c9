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
func (l *List) Texts() (texts []string) {
	for _, rule := range l.Rules() {
		texts = append(texts, rule.String())
	}
	return texts
}

// Add adds all the rules, or none if one is not valid.
func (l *List) Add(texts ...string) error {
	rules, err := access.ParseRules(texts)
	if err != nil {
		return err
	}
	if l.File != "" {
		return l.store(func(saved []string) []string { return append(saved, texts...) })
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = slices.Concat(l.rules, rules)
	return nil
}

// Remove removes one of the [List.Texts], and reports whether it was there.
func (l *List) Remove(text string) (found bool, err error) {
	if !slices.Contains(l.Texts(), text) {
		return false, nil
	}
	if l.File != "" {
		return true, l.store(func(saved []string) []string {
			return slices.DeleteFunc(saved, func(other string) bool { return other == text })
		})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rules = slices.DeleteFunc(slices.Clone(l.rules), func(rule access.Rule) bool { return rule.String() == text })
	return true, nil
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

func (l *List) store(change func([]string) []string) error {
	err := record.Update(l.File, version, func(s *stored) error {
		s.Version, s.Allow = version, slices.Compact(slices.Sorted(slices.Values(change(s.Allow))))
		return nil
	})
	if err != nil {
		return err
	}
	return l.Load()
}
