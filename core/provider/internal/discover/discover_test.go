package discover

import (
	"context"
	"testing"
)

// Whatever a server answers, its models can be shown and their limits used.
func FuzzCompatible(f *testing.F) {
	f.Add([]byte(`{"data":[{"id":"m","owned_by":"llamacpp","meta":{"n_ctx":8},"pricing":{"prompt":"1","completion":"2"}}]}`))
	f.Add([]byte(`{"data":[],"models":[{"name":"m"}],"parameters":"num_ctx -1","model_info":{".context_length":9}}`))
	f.Fuzz(func(t *testing.T, answer []byte) {
		server, err := Compatible(t.Context(), func(context.Context, string, []byte) ([]byte, error) { return answer, nil }, "/models", "")
		if err != nil {
			return
		}
		for _, m := range server.Models {
			if !legalID(m.ID) || min(m.Window, m.MaxOutput, m.LoadedWindow) < 0 || m.Prices != nil && m.Prices.Input < 0 {
				t.Errorf("got %+v", m)
			}
		}
	})
}
