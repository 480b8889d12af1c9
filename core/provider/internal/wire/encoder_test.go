package wire

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"kcode.invalid/kcode.git/core/model"
)

func TestAUsedEncoderGivesWhatANewOneDoes(t *testing.T) {
	all := targets()
	names := slices.Sorted(maps.Keys(all))
	rapid.Check(t, func(t *rapid.T) {
		var used Encoder
		to := all[rapid.SampledFrom(names).Draw(t, "target")]
		req := &model.Request{Messages: []model.Message{model.Text(model.User, "hi")}}
		for range 12 {
			for _, round := range rapid.SliceOfN(rapid.Custom(messyRound), 0, 3).Draw(t, "rounds") {
				req.Messages = append(req.Messages, round...)
			}
			at := rapid.IntRange(0, len(req.Messages)-1).Draw(t, "message")
			switch m := &req.Messages[at]; rapid.IntRange(-10, 6).Draw(t, "change") {
			case 1:
				m.Settled = !m.Settled
			case 2:
				for i := range m.Blocks {
					m.Blocks[i].Text += "!"
				}
			case 3:
				req.Messages = req.Messages[:at+1]
			case 4:
				req.System += "Be brief."
			case 5:
				req.Tools = []model.ToolSpec{{Name: "bash", Schema: []byte("{}"), FreeForm: rapid.Bool().Draw(t, "free-form")}}
			case 6:
				to = all[rapid.SampledFrom(names).Draw(t, "target")]
			}
			got, err := used.Encode(to, req)
			if want := encode(t, to, req); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("got %v\n%s\nwant\n%s", err, got, want)
			}
		}
	})
}

// A field that is added to a message and not compared would be sent as it was in an earlier request.
func TestEveryFieldTellsMessagesApart(t *testing.T) {
	for depth := range 3 {
		empty := func() model.Message { return model.Message{Blocks: []model.Block{{Images: []model.Image{{}}}}} }
		part := func(m *model.Message) reflect.Value {
			return reflect.ValueOf([]any{m, &m.Blocks[0], &m.Blocks[0].Images[0]}[depth]).Elem()
		}
		for i := range part(new(empty())).NumField() {
			changed := empty()
			holder := part(&changed)
			switch value := holder.Field(i); value.Kind() {
			case reflect.String:
				value.SetString("x")
			case reflect.Bool:
				value.SetBool(true)
			default:
				value.Set(reflect.MakeSlice(value.Type(), 2, 2))
			}
			if sameMessage(empty(), changed) {
				t.Errorf("%s.%s is not compared", holder.Type(), holder.Type().Field(i).Name)
			}
		}
	}
}

func TestARoundAllocatesNoMoreOftenInALongConversation(t *testing.T) {
	allocations := func(to Target, rounds int) float64 {
		var e Encoder
		req := &model.Request{Tools: []model.ToolSpec{{Name: "t", Schema: []byte("{}")}}, Messages: []model.Message{hi}}
		addRound := func() {
			id := fmt.Sprint("c", len(req.Messages))
			call := model.Message{Role: model.Assistant, Blocks: []model.Block{{Type: model.CallBlock, ID: id, Name: "t"}}}
			req.Messages = append(req.Messages, call, result(id, "done"))
		}
		for range rounds {
			addRound()
		}
		return testing.AllocsPerRun(20, func() {
			addRound()
			if _, err := e.Encode(to, req); err != nil {
				t.Fatal(err)
			}
		})
	}
	for name, to := range targets() {
		if short, long := allocations(to, 10), allocations(to, 1000); long > 2*short {
			t.Errorf("%s: %v allocations after 1,000 rounds, and %v after 10", name, long, short)
		}
	}
}
