package vault

import (
	"fmt"
	"sync"
	"testing"
)

func TestUpdatesAtOnceLoseNoValue(t *testing.T) {
	const writers = 8
	path := Path(t.TempDir(), "p")
	var writing sync.WaitGroup
	for i := range writers {
		writing.Go(func() {
			if err := Update(path, func(values map[string]Value) { values[fmt.Sprint(i)] = Value{Text: "x"} }); err != nil {
				t.Error(err)
			}
		})
	}
	writing.Wait()
	if values, err := Read(path); err != nil || len(values) != writers {
		t.Errorf("got %v, %v", values, err)
	}
}
