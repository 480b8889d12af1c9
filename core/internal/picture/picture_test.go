package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model"
)

func asPNG(t *testing.T, picture image.Image) model.Image {
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture); err != nil {
		t.Fatal(err)
	}
	return model.Image{MediaType: "image/png", Data: out.Bytes()}
}

func TestFit(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 1100, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix) // it never fails
	for name, c := range map[string]struct {
		source image.Image
		kind   string
		size   image.Point
	}{
		"small":          {image.NewGray(image.Rect(0, 0, 20, 10)), "png", image.Pt(20, 10)},
		"wide":           {image.NewGray(image.Rect(0, 0, 9000, 90)), "png", image.Pt(2000, 19)},
		"one pixel high": {image.NewGray(image.Rect(0, 0, 9000, 1)), "png", image.Pt(2000, 1)},
		"heavy":          {noise, "jpeg", image.Pt(1100, 1000)},
	} {
		fitted, _, after, err := Fit(asPNG(t, c.source))
		config, kind, _ := image.DecodeConfig(bytes.NewReader(fitted.Data))
		size := image.Pt(config.Width, config.Height)
		if err != nil || kind != c.kind || fitted.MediaType != "image/"+kind || size != c.size || after != size || len(fitted.Data) > maxBytes {
			t.Errorf("%s became a %s of %v and %d bytes, %v; want a %s of %v", name, kind, size, len(fitted.Data), err, c.kind, c.size)
		}
	}
}

func TestThinLinesSurviveAsGrey(t *testing.T) {
	stripes := image.NewGray(image.Rect(0, 0, 8000, 8))
	for i := 0; i < len(stripes.Pix); i += 4 {
		stripes.Pix[i] = 255
	}
	if grey, _, _, _ := scale(stripes, 2000).At(100, 1).RGBA(); grey>>8 < 60 || grey>>8 > 68 {
		t.Errorf("one white line in four became %d, want about 64", grey>>8)
	}
}

func TestAnImageThatClaimsTooManyPixelsIsNotDecoded(t *testing.T) {
	bomb := asPNG(t, image.NewGray(image.Rect(0, 0, 1, 1)))
	binary.BigEndian.PutUint64(bomb.Data[16:], 100_000<<32|100_000)
	binary.BigEndian.PutUint32(bomb.Data[29:], crc32.ChecksumIEEE(bomb.Data[12:29]))
	fitted, note := FitAll([]model.Image{bomb, {MediaType: model.PDF, Data: []byte("%PDF-")}})
	if len(fitted) != 1 || !strings.Contains(note, "100000x100000, past the limit") {
		t.Errorf("kept %d, with the note %q", len(fitted), note)
	}
}
