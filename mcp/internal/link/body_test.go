package link

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func seen(t *testing.T, stream io.Reader) (events []string) {
	b := &body{ReadCloser: io.NopCloser(stream), events: true, see: func(data []byte) { events = append(events, string(bytes.TrimSpace(data))) }}
	if _, err := io.ReadAll(b); err != nil {
		t.Fatal(err)
	}
	return events
}

const sample = ": hello\r\nid: 1\r\ndata: {\r\ndata:}\r\n\r\nevent: message\ndata: 2\n\n\ndata: 3"

func TestBodySeesEachEvent(t *testing.T) {
	if got := seen(t, strings.NewReader(sample)); !slices.Equal(got, []string{"{\r\n}", "2", "3"}) {
		t.Errorf("got %q", got)
	}
}

func FuzzBodyIgnoresChunking(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, stream string) {
		whole, bytewise := seen(t, strings.NewReader(stream)), seen(t, iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, bytewise) {
			t.Errorf("%q against %q", whole, bytewise)
		}
	})
}
