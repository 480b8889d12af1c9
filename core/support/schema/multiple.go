package schema

import (
	"fmt"
	"math/big"
	"strconv"
)

// The validator divides in binary, where 19.99 is no multiple of 0.01, and cannot be taught a keyword.
// So "multipleOf" becomes {"not": {"enum": […]}}, and before each validation that list is filled with
// the strays: the value's numbers that are no multiple in decimal. The rule then holds wherever it
// stands, under "anyOf" and "not" too.

// maxStrays bounds one such list, which the validator searches for each number.
const maxStrays = 1000

// step is the value of a "multipleOf".
type step struct {
	size float64
	// exact is size as the decimal that was written.
	exact *big.Rat
}

// strays holds the numbers that each stand-in must refuse.
type strays map[*node]map[float64]bool

func (t *translator) requireMultiple(n *node, size float64) {
	rule := &node{Not: &node{Enum: []any{}}}
	t.steps[rule] = step{size, decimal(size)}
	t.require(n, rule, fmt.Sprintf("multipleOf: it is not a multiple of %v", size))
}

// decimal returns the shortest decimal that is read as this float, which is what JSON's writer meant.
func decimal(number float64) *big.Rat {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(number, 'g', -1, 64)) // JSON has no NaN or infinity
	return exact
}

// note adds number to the strays of rule, if it is no multiple of the step.
func (found strays) note(rule *node, s step, number float64) error {
	quotient := decimal(number)
	if quotient.Quo(quotient, s.exact).IsInt() {
		return nil
	}
	if found[rule] == nil {
		found[rule] = map[float64]bool{}
	}
	found[rule][number] = true
	if len(found[rule]) > maxStrays {
		return fmt.Errorf("multipleOf: %v and %d more numbers are not multiples of %v", number, maxStrays, s.size)
	}
	return nil
}

func (t *translation) refuseStrays(found strays) {
	for rule := range t.steps {
		rule.Not.Enum = rule.Not.Enum[:0]
		for number := range found[rule] {
			rule.Not.Enum = append(rule.Not.Enum, number)
		}
	}
}
