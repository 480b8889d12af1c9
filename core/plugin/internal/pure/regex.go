package pure

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"sync"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/bind"
	"kcode.invalid/kcode.git/core/plugin/internal/wire"
)

const (
	maxPattern = 64 << 10
	maxMatches = 100_000
	// maxCompiled is how many patterns are kept compiled. A plugin uses a few, again and again.
	maxCompiled = 64
)

var compiled struct {
	sync.Mutex
	patterns map[string]*regexp.Regexp
}

func compile(pattern string) (*regexp.Regexp, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is past the limit of %d KB", maxPattern>>10)
	}
	compiled.Lock()
	re := compiled.patterns[pattern]
	compiled.Unlock()
	if re != nil {
		return re, nil
	}
	re, err := regexp.Compile(pattern)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("the pattern has a fault at %.80q: %s. The syntax is RE2's, with no lookaround or backreference",
			fault.Expr, fault.Code)
	}
	if err != nil {
		return nil, err
	}
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.patterns == nil || len(compiled.patterns) == maxCompiled {
		compiled.patterns = map[string]*regexp.Regexp{}
	}
	compiled.patterns[pattern] = re
	return re, nil
}

type match struct {
	Text   abi.Bytes            `json:"text"`
	From   int                  `json:"from"`
	To     int                  `json:"to"`
	Groups []abi.Bytes          `json:"groups"`
	Named  map[string]abi.Bytes `json:"named"`
}

// newMatch takes the offsets of a match and its groups, in pairs.
func newMatch(re *regexp.Regexp, text abi.Bytes, at []int) match {
	m := match{Text: text[at[0]:at[1]], From: at[0] + 1, To: at[1], Groups: []abi.Bytes{}, Named: map[string]abi.Bytes{}}
	for i, name := range re.SubexpNames()[1:] {
		var group abi.Bytes
		if from, to := at[2*i+2], at[2*i+3]; from >= 0 {
			group = text[from:to]
		}
		m.Groups = append(m.Groups, group)
		if name != "" && m.Named[name] == "" {
			m.Named[name] = group
		}
	}
	return m
}

func findFirst(_ bind.Call, pattern string, text abi.Bytes) (*match, error) {
	re, err := compile(pattern)
	if err != nil {
		return nil, err
	}
	at := re.FindStringSubmatchIndex(string(text))
	if at == nil {
		return nil, nil
	}
	return new(newMatch(re, text, at)), nil
}

func findAll(_ bind.Call, pattern string, text abi.Bytes) ([]match, error) {
	re, err := compile(pattern)
	if err != nil {
		return nil, err
	}
	found := re.FindAllStringSubmatchIndex(string(text), maxMatches+1)
	if len(found) > maxMatches {
		return nil, fmt.Errorf("there are more than %d matches, which is the limit", maxMatches)
	}
	matches := make([]match, len(found))
	for i, at := range found {
		matches[i] = newMatch(re, text, at)
	}
	return matches, nil
}

func replaceAll(_ bind.Call, pattern string, text, replacement abi.Bytes) (abi.Bytes, error) {
	re, err := compile(pattern)
	if err != nil {
		return "", err
	}
	replaced := re.ReplaceAllString(string(text), string(replacement))
	if len(replaced) > 2*wire.MaxData {
		return "", fmt.Errorf("the result is past the limit of %d MB", 2*wire.MaxData>>20)
	}
	return abi.Bytes(replaced), nil
}

func escapeRegex(_ bind.Call, text string) (string, error) { return regexp.QuoteMeta(text), nil }
