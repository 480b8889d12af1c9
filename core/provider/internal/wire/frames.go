package wire

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"iter"
	"strings"

	"github.com/tmaxmax/go-sse"

	"kcode.invalid/kcode.git/core/support/rawjson"
)

// MaxEvent is the size of the largest event, in bytes. A larger one gives [bufio.ErrTooLong].
const MaxEvent = 16 << 20

// Events splits a response's body into the data of its events, for [Decoder.Event].
// The sequence ends after an error.
func (t Target) Events(body io.Reader) iter.Seq2[string, error] {
	switch {
	case t.API == OllamaChat:
		return lines(body)
	case t.Dialect == BedrockRuntime:
		return awsEvents(body)
	}
	return serverSentEvents(body)
}

func serverSentEvents(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		// Some servers close the stream without the blank line that ends their last event.
		// If the event itself was cut short, it is not JSON, and the decoder says so.
		ended := io.MultiReader(body, strings.NewReader("\n\n"))
		for event, err := range sse.Read(ended, &sse.ReadConfig{MaxEventSize: MaxEvent}) {
			if !yield(event.Data, err) {
				return
			}
		}
	}
}

func lines(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		scanner := bufio.NewScanner(body)
		scanner.Buffer(nil, MaxEvent)
		for scanner.Scan() {
			if !yield(scanner.Text(), nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield("", err)
		}
	}
}

// awsEvents reads application/vnd.amazon.eventstream, in which Bedrock wraps Anthropic's events.
func awsEvents(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for {
			headers, payload, err := readAWSFrame(body)
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield("", err)
				return
			}
			if !yield(unwrapAWSEvent(headers, payload), nil) {
				return
			}
		}
	}
}

var errDamagedFrame = errors.New("a frame of the stream is damaged")

// readAWSFrame reads the frame's length, the headers' length, a checksum of those two, the headers, the
// payload, and a checksum of everything. Each number has four bytes.
func readAWSFrame(r io.Reader) (headers, payload []byte, _ error) {
	const preludeSize, checksumSize = 12, 4
	frame := make([]byte, preludeSize)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil, nil, err
	}
	size, headersSize := int64(binary.BigEndian.Uint32(frame)), int64(binary.BigEndian.Uint32(frame[4:]))
	if !checksummed(frame) || size < preludeSize+headersSize+checksumSize {
		return nil, nil, errDamagedFrame
	}
	if size > MaxEvent {
		return nil, nil, bufio.ErrTooLong
	}
	frame = append(frame, make([]byte, size-preludeSize)...)
	if _, err := io.ReadFull(r, frame[preludeSize:]); err != nil {
		return nil, nil, err
	}
	if !checksummed(frame) {
		return nil, nil, errDamagedFrame
	}
	return frame[preludeSize:][:headersSize], frame[preludeSize+headersSize : size-checksumSize], nil
}

// checksummed reports whether data ends in the CRC-32 of the rest of it.
func checksummed(data []byte) bool {
	end := len(data) - crc32.Size
	return crc32.ChecksumIEEE(data[:end]) == binary.BigEndian.Uint32(data[end:])
}

// unwrapAWSEvent returns the event in a frame. An exception becomes an error event.
func unwrapAWSEvent(headers, payload []byte) string {
	var content struct {
		Bytes   []byte
		Message string
	}
	_ = json.Unmarshal(payload, &content) // An exception need not have a payload.
	kind := awsHeader(headers, ":exception-type") + awsHeader(headers, ":error-code")
	if kind == "" {
		return string(content.Bytes)
	}
	event, _ := rawjson.Marshal(object{"error": object{"type": kind, "message": content.Message + awsHeader(headers, ":error-message")}})
	return string(event)
}

// awsHeader returns the value of a header. Bedrock's are all strings: the name's length in one byte,
// the name, the type 7, the value's length in two bytes, and the value.
func awsHeader(headers []byte, name string) string {
	const stringType = 7
	for len(headers) > 0 {
		nameEnd := 1 + int(headers[0])
		if len(headers) < nameEnd+3 || headers[nameEnd] != stringType {
			break
		}
		end := nameEnd + 3 + int(binary.BigEndian.Uint16(headers[nameEnd+1:]))
		if len(headers) < end {
			break
		}
		if string(headers[1:nameEnd]) == name {
			return string(headers[nameEnd+3 : end])
		}
		headers = headers[end:]
	}
	return ""
}
