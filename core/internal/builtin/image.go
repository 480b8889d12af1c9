package builtin

import (
	"fmt"
	"net/http"

	"kcode.invalid/kcode.git/core/internal/picture"
	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// MaxImage is the largest image that is read, to be scaled down.
	MaxImage = picture.MaxSource
	// maxPDF leaves room for the conversation in a request of 32 MB, once it is encoded.
	maxPDF = 16 << 20
)

// ImageType returns the media type of data that starts like an image or a PDF, which models can look at, or "".
// A file's name is not to be believed.
func ImageType(start []byte) string {
	switch mediaType := http.DetectContentType(start); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp", model.PDF:
		return mediaType
	}
	return ""
}

// ImageResult shows the model data that has an [ImageType]. An image that a service would refuse is scaled down.
func ImageResult(name string, data []byte, structured any) (tool.Result, error) {
	shown := model.Image{MediaType: ImageType(data), Data: data}
	facts := shown.MediaType
	if shown.MediaType == model.PDF && len(data) > maxPDF {
		return tool.Result{}, fmt.Errorf("%s is a PDF of more than %d MB; take out the pages that matter, or its text", name, maxPDF>>20)
	}
	if shown.MediaType != model.PDF {
		fitted, before, after, err := picture.Fit(shown)
		if err != nil {
			return tool.Result{}, fmt.Errorf("%s %w", name, err)
		}
		shown, facts = fitted, fmt.Sprintf("%s, %dx%d", facts, before.X, before.Y)
		if after != before {
			facts += fmt.Sprintf(", shown at %dx%d", after.X, after.Y)
		}
	}
	res, err := Result(fmt.Sprintf("%s (%s)", name, facts), structured)
	res.Images = []model.Image{shown}
	return res, err
}
