package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model"
)

func awsFrame(name, value, payload string) []byte {
	header := binary.BigEndian.AppendUint16(append(append([]byte{byte(len(name))}, name...), 7), uint16(len(value)))
	header = append(header, value...)
	frame := binary.BigEndian.AppendUint32(nil, uint32(16+len(header)+len(payload)))
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(header)))
	frame = binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
	frame = append(append(frame, header...), payload...)
	return binary.BigEndian.AppendUint32(frame, crc32.ChecksumIEEE(frame))
}

func TestBedrocksFrames(t *testing.T) {
	const event = `{"type":"ping"}`
	stream := slices.Concat(
		awsFrame(":event-type", "chunk", `{"bytes":"`+base64.StdEncoding.EncodeToString([]byte(event))+`"}`),
		awsFrame(":exception-type", "throttlingException", `{"message":"Too many tokens, please wait."}`),
	)
	read := func(stream []byte) (events []string, err error) {
		for event, err := range awsEvents(bytes.NewReader(stream)) {
			if err != nil {
				return events, err
			}
			events = append(events, event)
		}
		return events, nil
	}
	events, err := read(stream)
	if err != nil || len(events) != 2 || events[0] != event || ParseError(0, []byte(events[1])).Kind(&model.Request{}, 0) != Busy {
		t.Fatalf("got %q, %v", events, err)
	}
	for i := range stream {
		damaged := slices.Clone(stream)
		damaged[i] ^= 1
		if _, err := read(damaged); err == nil {
			t.Errorf("a flipped bit in byte %d went unnoticed", i)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(awsFrame(":event-type", "chunk", `{"bytes":"e30="}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if value := awsHeader(data, ":event-type"); !bytes.Contains(data, []byte(value)) {
			t.Errorf("a header %q from nowhere", value)
		}
		if headers, payload, err := readAWSFrame(bytes.NewReader(data)); err == nil && len(headers)+len(payload) > len(data) {
			t.Errorf("%d bytes came of %d", len(headers)+len(payload), len(data))
		}
	})
}

func TestAFreeFormCallIsStoredAsJSONAndSentBackBare(t *testing.T) {
	to := target(Responses, OpenAI, "gpt-6.1-sol")
	reply, _ := play(t, to, `{"type":"response.output_item.added","item":{"type":"custom_tool_call","call_id":"c","name":"apply_patch"}}
{"type":"response.custom_tool_call_input.delta","delta":"{a\n"}
{"type":"response.output_item.done","item":{"type":"custom_tool_call","call_id":"c","name":"apply_patch","input":"{a\nb"}}
{"type":"response.completed"}`)
	if got := string(reply.Message.Calls()[0].Args); got != `{"input":"{a\nb"}` {
		t.Fatalf("got %s", got)
	}
	req := &model.Request{
		Tools:    []model.ToolSpec{{Name: "apply_patch", Schema: []byte(`{"type":"object"}`), FreeForm: true}},
		Messages: []model.Message{hi, reply.Message, result("c", "ok")},
	}
	body := string(encode(t, to, req))
	for _, want := range []string{`"type":"custom"`, `"name":"apply_patch","input":"{a\nb"`, `"custom_tool_call_output"`} {
		if !strings.Contains(body, want) {
			t.Errorf("%s lacks %s", body, want)
		}
	}
	to.Refused = FreeForm
	if body := string(encode(t, to, req)); strings.Contains(body, "custom") || !strings.Contains(body, `"arguments":"{\"input\"`) {
		t.Errorf("for a server that refused it: %s", body)
	}
}
