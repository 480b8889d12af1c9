package tool_test

import (
	"testing"

	"kcode.invalid/kcode.git/core/tool"
)

func TestArgumentsThatCouldBeReadTwoWaysHaveNoEffects(t *testing.T) {
	effects := tool.EffectsOf(func(_ tool.Call, args struct{ Path string }) ([]tool.Effect, error) {
		effect, err := tool.FileEffect(tool.Read, t.TempDir(), "", args.Path)
		return []tool.Effect{effect}, err
	})
	for args, valid := range map[string]bool{
		`{"path":"a"}`: true, `{"path":"a","PATH":"../b"}`: false, `{"path":7}`: false, `[]`: false, `{"path":"a\u0000"}`: false,
	} {
		if _, err := effects(tool.Call{Args: []byte(args)}); (err == nil) != valid {
			t.Errorf("%s gives the error %v", args, err)
		}
	}
}
