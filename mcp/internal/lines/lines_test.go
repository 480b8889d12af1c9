package lines

import (
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const reply = `{"jsonrpc":"2.0","id":1,"result":{}}`

func count(t *testing.T, input string) (messages int, noise string) {
	c := New(strings.NewReader(input), io.Discard, func(_ *Conn, text []byte) { noise += string(text) + "|" })
	for ; ; messages++ {
		if _, err := c.Read(t.Context()); err != nil {
			return messages, noise
		}
	}
}

func TestMessagesAreToldFromNoise(t *testing.T) {
	for input, want := range map[string]struct {
		messages int
		noise    string
	}{
		reply + "\r\n\r\n" + reply:        {2, ""},
		"[" + reply + "," + reply + "]\n": {2, ""},
		"Ready\n{\"a\":1}\n..." + reply:   {1, "Ready|{\"a\":1}|...|"},
		"sent: " + reply:                  {0, "sent: " + reply + "|"},
		"\uFEFF" + reply:                  {1, "\uFEFF|"},
		strings.Replace(reply, "{}", `"`+strings.Repeat("x", 200_000)+`"`, 1): {1, ""},
	} {
		if messages, noise := count(t, input); messages != want.messages || noise != want.noise {
			t.Errorf("%.80q: got %d and %q", input, messages, noise)
		}
	}
}

func FuzzNoiseHidesNoMessage(f *testing.F) {
	f.Add(`x["jsonrpc"]{`)
	f.Add("[" + reply + ",1]")
	f.Fuzz(func(t *testing.T, noise string) {
		alone, _ := count(t, noise)
		if with, _ := count(t, noise+"\n"+reply); with != alone+1 {
			t.Errorf("%q: %d, then %d", noise, alone, with)
		}
	})
}

func FuzzDecodeAgreesWithTheSDK(f *testing.F) {
	for _, change := range [][2]string{{"", ""}, {"1", `"1"`}, {"1", "1.5"}, {"1", "null"}, {"{}", " null "}, {"2.0", "1.0"}, {"result", "RESULT"}, {"result", "method"}} {
		f.Add(strings.Replace(reply, change[0], change[1], 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := Decode([]byte(text))
		if want, _ := jsonrpc.DecodeMessage([]byte(text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	})
}
