package wire

import (
	"slices"

	"kcode.invalid/kcode.git/core/model"
)

// pdfName is given for every PDF: OpenAI requires a name, and the text beside the file has the real one.
const pdfName = "document.pdf"

func isPDF(image model.Image) bool { return image.MediaType == model.PDF }

// takesPDF reports whether the target's API has a place for a PDF. Few of the servers that copy OpenAI's chat API do.
func (t Target) takesPDF() bool {
	return t.API == Anthropic || t.API == Responses || t.API == Chat && (t.Dialect.isOpenAI() || t.Dialect == OpenRouter)
}

// DropsPDF reports whether a request has a PDF which the target is not sent.
func (t Target) DropsPDF(req *model.Request) bool {
	return !t.takesPDF() && slices.ContainsFunc(req.Messages, func(m model.Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b model.Block) bool { return slices.ContainsFunc(b.Images, isPDF) })
	})
}

// withoutPDFs puts a note in place of each PDF, in blocks that are the caller's own copy.
func withoutPDFs(blocks []model.Block) {
	for i, b := range blocks {
		if !slices.ContainsFunc(b.Images, isPDF) {
			continue
		}
		b.Images = slices.DeleteFunc(slices.Clone(b.Images), isPDF)
		b.Text += "\n[This model cannot be sent a PDF. Get its text with a command such as pdftotext.]"
		if b.Type == model.ImageBlock && len(b.Images) == 0 {
			b.Type = model.TextBlock
		}
		blocks[i] = b
	}
}
