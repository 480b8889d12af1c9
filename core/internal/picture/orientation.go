package picture

import (
	"bytes"
	"encoding/binary"
	"image"
)

// orientation is the EXIF tag by which a camera says how its pixels are to be turned, from 1 to 8.
// Encoding an image again drops the tag, so the pixels themselves must be turned.
type orientation int

const upright orientation = 1

// swapsSides reports whether the stored rows are the picture's columns.
func (o orientation) swapsSides() bool { return o >= 5 }

// apply returns the picture as it is meant to be seen.
func (o orientation) apply(source image.Image) image.Image {
	if o == upright {
		return source
	}
	corner, size := source.Bounds().Min, source.Bounds().Size()
	turned := image.NewRGBA(image.Rectangle{Max: o.move(size)})
	flipX, flipY := o == 2 || o == 3 || o == 7 || o == 8, o == 3 || o == 4 || o == 6 || o == 7
	for y := range size.Y {
		for x := range size.X {
			to := image.Pt(x, y)
			if flipX {
				to.X = size.X - 1 - x
			}
			if flipY {
				to.Y = size.Y - 1 - y
			}
			to = o.move(to)
			turned.Set(to.X, to.Y, source.At(corner.X+x, corner.Y+y))
		}
	}
	return turned
}

// move swaps the coordinates of a point or a size, if the orientation swaps the sides.
func (o orientation) move(p image.Point) image.Point {
	if o.swapsSides() {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// orientationOf reads the tag of a file in a format that [image.Decode] named. Without a valid tag it is upright.
func orientationOf(data []byte, format string) orientation {
	const tag, entrySize = 0x0112, 12
	tiff := bytes.TrimPrefix(findEXIF(data, format), []byte(exifHeader))
	if len(tiff) < 8 {
		return upright
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := skip(tiff, int64(order.Uint32(tiff[4:])))
	if len(directory) < 2 {
		return upright
	}
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left-- {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == tag && value >= 1 && value <= 8 {
			return orientation(value)
		}
		entries = entries[entrySize:]
	}
	return upright
}

const exifHeader = "Exif\x00\x00"

// findEXIF returns a file from the start of its EXIF data on, or nil.
func findEXIF(data []byte, format string) []byte {
	switch format {
	case "jpeg": // each segment is 0xFF, a marker, and a length that counts itself
		const app1, startOfScan = 0xE1, 0xDA
		for rest := skip(data, 2); len(rest) >= 4 && rest[0] == 0xFF && rest[1] != startOfScan; {
			if rest[1] == app1 && bytes.HasPrefix(rest[4:], []byte(exifHeader)) {
				return rest[4:]
			}
			rest = skip(rest, 2+int64(binary.BigEndian.Uint16(rest[2:])))
		}
	case "png": // each chunk is a length, a name, the data and a checksum
		for rest := skip(data, 8); len(rest) >= 8; rest = skip(rest, 12+int64(binary.BigEndian.Uint32(rest))) {
			if string(rest[4:8]) == "eXIf" {
				return rest[8:]
			}
		}
	case "webp": // each chunk is a name, a length, and the data padded to an even size
		for rest := skip(data, 12); len(rest) >= 8; rest = skip(rest, 8+(int64(binary.LittleEndian.Uint32(rest[4:]))+1)&^1) {
			if string(rest[:4]) == "EXIF" {
				return rest[8:]
			}
		}
	}
	return nil
}

func skip(data []byte, n int64) []byte { return data[min(n, int64(len(data))):] }
