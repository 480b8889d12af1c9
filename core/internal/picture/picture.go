// Package picture makes images small enough for a model service. One that a service refuses would make every
// later request of the conversation fail.
package picture

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // teaches image.Decode the format
	"image/jpeg"
	"image/png"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // teaches image.Decode the format

	"kcode.invalid/kcode.git/core/model"
)

const (
	// maxBytes is 5 MB once it is encoded for a request.
	maxBytes = 5 << 20 * 3 / 4
	// maxSide is the most that Anthropic takes in a request with many images. No service looks at more.
	maxSide = 2000

	// MaxSource and maxPixels bound an image that is scaled, which takes four bytes of memory for each pixel.
	MaxSource = 64 << 20
	maxPixels = 64_000_000
)

// Fit returns an image that any service takes, and its size before and after. One that fits is returned as it is.
// The error is a clause that follows the image's name.
func Fit(source model.Image) (fitted model.Image, before, after image.Point, err error) {
	if len(source.Data) > MaxSource {
		return fitted, before, after, fmt.Errorf("is an image of more than %d MB", MaxSource>>20)
	}
	config, format, err := image.DecodeConfig(bytes.NewReader(source.Data))
	if err != nil {
		return fitted, before, after, fmt.Errorf("starts like %s but is damaged: %w", source.MediaType, err)
	}
	before = image.Pt(config.Width, config.Height)
	if len(source.Data) <= maxBytes && max(before.X, before.Y) <= maxSide {
		return source, before, before, nil
	}
	if int64(before.X)*int64(before.Y) > maxPixels {
		return fitted, before, after, fmt.Errorf("is %dx%d, past the limit of %d million pixels", before.X, before.Y, maxPixels/1_000_000)
	}
	decoded, _, err := image.Decode(bytes.NewReader(source.Data))
	if err != nil {
		return fitted, before, after, fmt.Errorf("starts like %s but is damaged: %w", source.MediaType, err)
	}
	turn := orientationOf(source.Data, format)
	before = turn.move(before)
	for side := maxSide; ; side = side * 3 / 4 {
		scaled := turn.apply(scale(decoded, side))
		if fitted, err = encode(scaled, format != "jpeg"); err != nil || len(fitted.Data) <= maxBytes {
			return fitted, before, scaled.Bounds().Size(), err
		}
	}
}

// FitAll is [Fit] for images that have no names. It leaves out those that are too large and cannot be scaled, and
// returns a note about them. What it cannot read, such as a PDF, is left to the service if it is small.
func FitAll(images []model.Image) (fitted []model.Image, note string) {
	for _, source := range images {
		fit, size, _, err := Fit(source)
		switch {
		case err == nil:
			fitted = append(fitted, fit)
		case source.MediaType == model.PDF, len(source.Data) <= maxBytes && size == image.Point{}:
			fitted = append(fitted, source)
		default:
			note += "\n[an image was left out: it " + err.Error() + "]"
		}
	}
	return fitted, note
}

// scale returns an image of at most side pixels each way. It halves while it can, which averages every pixel in,
// and is far quicker and smaller than one pass with a wide filter.
func scale(source image.Image, side int) image.Image {
	for {
		size := source.Bounds().Size()
		longest := max(size.X, size.Y)
		if longest <= side {
			return source
		}
		next := max(side, (longest+1)/2)
		smaller := image.NewRGBA(image.Rect(0, 0, max(size.X*next/longest, 1), max(size.Y*next/longest, 1)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), source, source.Bounds(), draw.Src, nil)
		source = smaller
	}
}

// encode keeps what was no JPEG free of loss where that fits, since it is most often a screenshot with small text.
func encode(picture image.Image, preferPNG bool) (model.Image, error) {
	var out bytes.Buffer
	if preferPNG {
		if err := png.Encode(&out, picture); err != nil || out.Len() <= maxBytes {
			return model.Image{MediaType: "image/png", Data: out.Bytes()}, err
		}
		out.Reset()
	}
	opaque := image.NewRGBA(picture.Bounds()) // a JPEG would show what is transparent as black
	draw.Draw(opaque, opaque.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Bounds(), picture, picture.Bounds().Min, draw.Over)
	err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: 85})
	return model.Image{MediaType: "image/jpeg", Data: out.Bytes()}, err
}
