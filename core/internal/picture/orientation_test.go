package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"slices"
	"testing"

	"kcode.invalid/kcode.git/core/model"
)

// exif returns big-endian EXIF data of 22 bytes that holds only an orientation.
func exif(o byte) string {
	return "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(o)) + "\x00\x00"
}

func TestAScaledPhotoIsUpright(t *testing.T) {
	stored := image.NewGray(image.Rect(0, 0, 2100, 42))
	draw.Draw(stored, image.Rect(0, 0, 16, 16), image.White, image.Point{}, draw.Src)
	var plain bytes.Buffer
	if err := jpeg.Encode(&plain, stored, nil); err != nil {
		t.Fatal(err)
	}
	// Where the first stored pixel belongs, by the EXIF standard.
	corners := []image.Point{{0, 0}, {1999, 0}, {1999, 39}, {0, 39}, {0, 0}, {39, 0}, {39, 1999}, {0, 1999}}
	for i, corner := range corners {
		data := slices.Insert(slices.Clone(plain.Bytes()), 2, []byte("\xff\xe1\x00\x1e"+exifHeader+exif(byte(i+1)))...)
		fitted, before, after, err := Fit(model.Image{MediaType: "image/jpeg", Data: data})
		if err != nil {
			t.Fatal(err)
		}
		seen, err := jpeg.Decode(bytes.NewReader(fitted.Data))
		if err != nil {
			t.Fatal(err)
		}
		if tall := i >= 4; after != seen.Bounds().Size() || after.Y > after.X != tall || before.Y > before.X != tall {
			t.Errorf("orientation %d: %v became %v", i+1, before, after)
		}
		if color.GrayModel.Convert(seen.At(corner.X, corner.Y)).(color.Gray).Y < 200 {
			t.Errorf("orientation %d: the white corner is not at %v", i+1, corner)
		}
	}
}

func FuzzOrientationOf(f *testing.F) {
	const littleEndian = "II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00"
	for format, data := range map[string]string{
		"jpeg": "\xff\xd8\xff\xe1\x00\x03x\xff\xe1\x00\x1e" + exifHeader + littleEndian,
		"png":  "\x89PNG\r\n\x1a\n\x00\x00\x00\x01tEXtx1234\x00\x00\x00\x16eXIf" + exif(6),
		"webp": "RIFF1234WEBPICCP\x01\x00\x00\x00x\x00EXIF\x16\x00\x00\x00" + exif(6),
	} {
		if got := orientationOf([]byte(data), format); got != 6 {
			f.Errorf("%s: got %d, want 6", format, got)
		}
		f.Add([]byte(data), format)
	}
	f.Fuzz(func(t *testing.T, data []byte, format string) {
		if got := orientationOf(data, format); got < 1 || got > 8 {
			t.Errorf("got %d", got)
		}
	})
}
