package codemode

import (
	"bytes"
	"context"
	"encoding/json"
	"testing"

	"kcode.invalid/kcode.git/core/tool"
)

func TestALargeIntegerKeepsItsDigits(t *testing.T) {
	find := giving("find", tool.Result{Structured: json.RawMessage(`{"id": 9007199254740993, "n": 9007199254740991, "x": 12345678901234567.5}`)})
	remove := fake("remove", func(_ context.Context, args json.RawMessage) (tool.Result, error) {
		return tool.Result{Text: string(args)}, nil
	})
	remove.Schema = json.RawMessage(countSchema)
	e := open(t, AllowAll, Options{}, find, remove)
	wantValue(t, e, `const {id, n, x} = (await tools.up.find()).structuredContent
		return [id, n, typeof x, (await tools.up.remove({count: id})).content[0].text]`,
		`["9007199254740993",9007199254740991,"number","{\"count\":9007199254740993}"]`)
	wantFault(t, e, `await tools.up.remove({count: "9007199254740995"})`, inputInvalid, "count")
}

func FuzzLargeIntegersComeBack(f *testing.F) {
	f.Add([]byte(`{"9007199254740993": [-9007199254740993, "a\\\" 19007199254740993", 1e400, true]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if !json.Valid(data) {
			return
		}
		var large largeIntegers
		quoted := large.quote(data)
		if !json.Valid(quoted) || !bytes.Equal(large.unquote(quoted), large.unquote(data)) {
			t.Errorf("%s became %s", data, quoted)
		}
	})
}
