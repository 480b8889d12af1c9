package engine

import (
	"context"
	"encoding/json"

	"kcode.invalid/kcode.git/core/plugin"
)

// transcript is what the host answered while the plugin's first instance started. Every later
// instance starts in the same way, so that its memory is set up alike, and gets the same answers: to
// the host, the plugin loads once.
type transcript map[question][]answer

type question struct{ name, args string }

type answer struct {
	value json.RawMessage
	err   error
}

func (t transcript) record(host plugin.Host) plugin.Host {
	return func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		value, err := host(ctx, name, args)
		if err != nil || hostAPI()[name].Result != "" {
			q := question{name, string(args)}
			t[q] = append(t[q], answer{value, err})
		}
		return value, err
	}
}

// replay passes on only a question that the first instance did not ask and that has an answer.
func (t transcript) replay(host plugin.Host) plugin.Host {
	var asked map[question]int
	return func(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		q := question{name, string(args)}
		if n := asked[q]; n < len(t[q]) {
			if asked == nil {
				asked = map[question]int{}
			}
			asked[q]++
			return t[q][n].value, t[q][n].err
		}
		if hostAPI()[name].Result == "" {
			return nil, nil
		}
		return host(ctx, name, args)
	}
}
