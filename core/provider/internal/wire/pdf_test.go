package wire

import (
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model"
)

func TestAPDFGoesWhereItIsTaken(t *testing.T) {
	pdf := model.Block{Type: model.ImageBlock, Images: []model.Image{{MediaType: model.PDF, Data: []byte("%PDF-1")}}}
	req := &model.Request{Messages: []model.Message{{Role: model.User, Blocks: []model.Block{pdf}}}}
	const data, note = `"file_data":"data:application/pdf;base64,JVBERi0x"`, "cannot be sent a PDF"
	for _, c := range []struct {
		target Target
		want   string
	}{
		{Target{API: Anthropic}, `"type":"document"`},
		{Target{API: Responses}, `{"type":"input_file","filename":"document.pdf",` + data},
		{Target{API: Chat, Dialect: OpenRouter}, `{"type":"file","file":{` + data},
		{Target{API: Chat}, note},
		{Target{API: OllamaChat}, note},
	} {
		body, err := new(Encoder).Encode(c.target, req)
		dropped := c.want == note
		if err != nil || !strings.Contains(string(body), c.want) || strings.Contains(string(body), "JVBERi0x") == dropped || c.target.DropsPDF(req) != dropped {
			t.Errorf("%s is sent %s, %v; want %s", c.target.API, body, err, c.want)
		}
	}
}
