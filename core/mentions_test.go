package core_test

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

func TestMentionsWithLinesAndOfNothing(t *testing.T) {
	r := hosttest.New(t)
	r.Write("a b.txt", "one\ntwo\nthree\nfour\n")
	r.Write("n.txt", "one\ntwo\nthree\nfour\n")
	for mention, want := range map[string]string{
		"@n.txt:2-3": "two three", "@n.txt#L2-3,": "two three", "@n.txt#L3-L2": "two three", "@n.txt:4.": "four", `@"a b.txt":1-2`: "one two",
		"@n.txt#2-3。": "two three", "@n.txt:9": "", "@missing.txt": "",
	} {
		in := core.Input{Text: "see " + mention}
		r.Session.Attach(t.Context(), &in)
		var got []string
		for _, word := range []string{"one", "two", "three", "four"} {
			if strings.Contains(strings.Join(in.Context, ""), "\t"+word) {
				got = append(got, word)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s attached %q, want %q", mention, in.Context, want)
		}
	}
	r.Has(r.Warnings(), "@n.txt:9 is not attached")
	r.Has(r.Warnings(), "@missing.txt is not attached")
}

func TestALargeImageOfAnyToolIsScaledForTheModel(t *testing.T) {
	var wide bytes.Buffer
	r := hosttest.New(t, call("shot", `{}`))
	r.Must(png.Encode(&wide, image.NewGray(image.Rect(0, 0, 9000, 9))))
	shoot := func(context.Context, tool.Call) (tool.Result, error) {
		return tool.Result{Images: []model.Image{{MediaType: "image/png", Data: wide.Bytes()}}}, nil
	}
	r.Mount(&core.Extension{Name: "camera", Tools: []tool.Tool{{Name: "shot", Run: shoot}}})
	r.Say("go")
	sent := r.Last().Messages
	size, err := png.DecodeConfig(bytes.NewReader(sent[len(sent)-1].Blocks[0].Images[0].Data))
	if err != nil || size.Width != 2000 {
		t.Errorf("the model got an image %d wide, %v; want 2000", size.Width, err)
	}
}
