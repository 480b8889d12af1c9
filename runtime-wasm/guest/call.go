package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Call calls any function of the host API by its Lua name, such as "kv_get" or "ui.confirm", and
// decodes its result into Result. When there is none, as for a missing key, it returns the zero value:
// use a pointer to tell that from an empty one.
func Call[Result any](function string, args ...any) (Result, error) {
	var reply struct {
		Value Result
		Error *string
	}
	text, err := json.Marshal(args)
	if err == nil {
		err = json.Unmarshal(tryCall(function, text), &reply)
	}
	if err != nil {
		return reply.Value, fmt.Errorf("%s: %w", function, err)
	}
	if reply.Error != nil {
		return reply.Value, errors.New(*reply.Error)
	}
	return reply.Value, nil
}

// Register calls a function of the host API that takes a [Handler], such as "on_cron". If that
// fails, so does the loading of the plugin.
func Register(function string, args ...any) {
	text, err := json.Marshal(args)
	if err != nil {
		panic(function + ": " + err.Error())
	}
	mustCall(function, text)
}

// Bytes is a string that need not be text: a file, a stored value or the body of a response.
type Bytes []byte

type notText struct {
	Bytes []byte `json:"$bytes"`
}

// MarshalJSON implements [json.Marshaler].
func (b Bytes) MarshalJSON() ([]byte, error) {
	if utf8.Valid(b) {
		return json.Marshal(string(b))
	}
	return json.Marshal(notText{b})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Bytes) UnmarshalJSON(data []byte) error {
	var text *string
	if json.Unmarshal(data, &text) == nil {
		if text != nil {
			*b = Bytes(*text)
		}
		return nil
	}
	var wrapped notText
	err := json.Unmarshal(data, &wrapped)
	*b = wrapped.Bytes
	return err
}
