package codemode

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kcode.invalid/kcode.git/core/model"
	"kcode.invalid/kcode.git/core/tool"
)

// maxImages is how many images of a script's calls the agent's model is shown.
const maxImages = 8

// imageSet collects the images of one run's calls, since a script's result is JSON and cannot hold one
// that a model can see.
type imageSet struct {
	mu sync.Mutex
	// images is in the order in which the script made the calls.
	images []callImage
}

// callImage is an image, and the number of the call that gave it.
type callImage struct {
	model.Image
	call int
}

type imageSetKey struct{}

// keepImages adds the images of a call to those of its run.
func keepImages(ctx context.Context, call tool.Call, images []model.Image) {
	s, ok := ctx.Value(imageSetKey{}).(*imageSet)
	if !ok {
		return
	}
	number, _ := strconv.Atoi(call.ID[strings.LastIndexByte(call.ID, ':')+1:])
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, image := range images {
		s.images = append(s.images, callImage{image, number})
	}
	slices.SortStableFunc(s.images, func(x, y callImage) int { return x.call - y.call })
	s.images = slices.Delete(s.images, 0, max(len(s.images)-maxImages, 0))
}

// attach gives a result the images, and takes their base64 out of what the model reads.
func (s *imageSet) attach(result *tool.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, image := range s.images {
		if slices.ContainsFunc(result.Images, func(shown model.Image) bool { return bytes.Equal(shown.Data, image.Data) }) {
			continue
		}
		result.Images = append(result.Images, image.Image)
		quoted := `"` + base64.StdEncoding.EncodeToString(image.Data) + `"`
		result.Text = strings.ReplaceAll(result.Text, quoted, fmt.Sprintf(`"[attached image %d]"`, len(result.Images)))
	}
}
