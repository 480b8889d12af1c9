package builtin

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // each of these teaches image.DecodeConfig a format
	_ "image/jpeg"
	_ "image/png"
	"net/http"

	_ "golang.org/x/image/webp"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

const (
	// MaxImage is 5 MB once it is encoded for a request.
	MaxImage     = 5 << 20 * 3 / 4
	maxImageSide = 8000
)

// ImageType returns the media type of data that starts like an image which models take, or "".
// A file's name is not to be believed.
func ImageType(start []byte) string {
	switch mediaType := http.DetectContentType(start); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return mediaType
	}
	return ""
}

// ImageResult refuses what a service would, since one bad image makes every later request fail.
func ImageResult(name string, data []byte, structured any) (tool.Result, error) {
	if len(data) > MaxImage {
		return tool.Result{}, fmt.Errorf("%s is an image of more than 3.75 MB; make a smaller copy and read that", name)
	}
	mediaType := ImageType(data)
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil:
		return tool.Result{}, fmt.Errorf("%s starts like %s but is damaged: %w", name, mediaType, err)
	case max(size.Width, size.Height) > maxImageSide:
		const format = "%s is %dx%d, past the limit of %d pixels a side; make a smaller copy and read that"
		return tool.Result{}, fmt.Errorf(format, name, size.Width, size.Height, maxImageSide)
	}
	res, err := Result(fmt.Sprintf("%s (%s, %dx%d)", name, mediaType, size.Width, size.Height), structured)
	res.Images = []model.Image{{MediaType: mediaType, Data: data}}
	return res, err
}
