package tomlfile

import (
	"strings"
	"testing"
	"time"
)

func FuzzDecode(f *testing.F) {
	f.Add("name = 'x'\nwait = '1s'\n[[rows]]\nn = 1\nother = [\n1,\n]\n[free.a]\nb = 2020-01-01")
	f.Fuzz(func(t *testing.T, text string) {
		var into struct {
			Name string         `toml:"name" enum:"x,y"`
			Wait time.Duration  `toml:"wait"`
			Free map[string]any `toml:"free"`
			Rows []struct {
				N *float64 `toml:"n" min:"0"`
			} `toml:"rows"`
		}
		file, err := Parse("f", []byte(text))
		var unknown []Unknown
		if err == nil {
			unknown, err = file.Decode(&into)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("%v names no line", err)
		}
		for _, u := range unknown {
			if !strings.HasPrefix(u.Message(), "f:") {
				t.Errorf("%s names no line", u.Message())
			}
		}
	})
}
