package archive

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"testing"
)

func TestStoredGzip(t *testing.T) {
	store := func(data []byte) []byte {
		var out bytes.Buffer
		w := &storedGzip{w: &out}
		_, _ = w.Write(data[:len(data)/3])
		_, _ = w.Write(data[len(data)/3:])
		_ = w.Close()
		return out.Bytes()
	}
	// Locks pin these bytes.
	if got, want := fmt.Sprintf("%x", store([]byte("abc"))), "1f8b08000000000000ff010300fcff616263c241243503000000"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, size := range []int{0, 65534, 65535, 65536, 200_000} {
		data := bytes.Repeat([]byte("k"), size)
		r, err := gzip.NewReader(bytes.NewReader(store(data)))
		if err != nil {
			t.Fatal(err)
		}
		if back, err := io.ReadAll(r); err != nil || !bytes.Equal(back, data) {
			t.Errorf("%d bytes come back as %d, %v", size, len(back), err)
		}
	}
}
