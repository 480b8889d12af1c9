package engine

import (
	"context"
	"encoding/json"

	"kcode.invalid/kcode.git/core/plugin/abi"
)

// transcript is what the host answered while the plugin's first instance started. Every later
// instance starts in the same way, so that its memory is set up alike, and gets the same answers: to
// the host, the plugin loads once.
type transcript struct {
	api     abi.API
	answers map[question][]answer
}

type question struct{ name, args string }

type answer struct {
	value json.RawMessage
	err   error
}

func (t transcript) hasResult(name string) bool {
	f, _ := t.api.Find(name)
	return f.Result != ""
}

func (t transcript) record(host abi.HostFunc) abi.HostFunc {
	return func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		value, err := host(ctx, name, args)
		if err != nil || t.hasResult(name) {
			q := question{name, string(args)}
			t.answers[q] = append(t.answers[q], answer{value, err})
		}
		return value, err
	}
}

// replay passes on only a question that the first instance did not ask and that has an answer.
func (t transcript) replay(host abi.HostFunc) abi.HostFunc {
	var asked map[question]int
	return func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		q := question{name, string(args)}
		if n := asked[q]; n < len(t.answers[q]) {
			if asked == nil {
				asked = map[question]int{}
			}
			asked[q]++
			return t.answers[q][n].value, t.answers[q][n].err
		}
		if !t.hasResult(name) {
			return nil, nil
		}
		return host(ctx, name, args)
	}
}
