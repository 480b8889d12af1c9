package provider_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// tinyWindow is the window that the tiny model claims to have been trained with.
const tinyWindow = 32768

// gguf collects the sections of a model file in llama.cpp's format.
type gguf struct {
	fields, index, data     bytes.Buffer
	fieldCount, tensorCount uint64
}

func put(to *bytes.Buffer, values ...any) {
	for _, v := range values {
		if text, ok := v.(string); ok {
			put(to, uint64(len(text)))
			to.WriteString(text)
		} else if err := binary.Write(to, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}

// The format's numbers for its types.
const (
	ggufUint32, ggufInt32, ggufFloat32, ggufString, ggufArray uint32 = 4, 5, 6, 8, 9
)

func (g *gguf) field(name string, kind uint32, values ...any) {
	g.fieldCount++
	put(&g.fields, name, kind)
	put(&g.fields, values...)
}

// tensor adds a vector if rows is 0, and otherwise a matrix.
func (g *gguf) tensor(name string, width, rows int, value func(row, column int) float32) {
	g.tensorCount++
	if rows == 0 {
		put(&g.index, name, uint32(1), uint64(width))
	} else {
		put(&g.index, name, uint32(2), uint64(width), uint64(rows))
	}
	put(&g.index, uint32(0), uint64(g.data.Len())) // 32-bit floats, and where they start
	values := make([]float32, max(rows, 1)*width)
	for i := range values {
		values[i] = value(i/width, i%width)
	}
	put(&g.data, values)
}

// writeTinyModel writes a model that real servers load. Each byte is a token, and every reply is "y":
// its one layer does nothing, and its output layer says "y" after any other token, and stops after "y".
func writeTinyModel(t *testing.T) string {
	const width, end, firstByte = 64, 2, 3
	const y = firstByte + 'y'
	tokens, kinds := []any{"<unk>", "<s>", "</s>"}, []int32{2, 3, 3}
	for b := range 256 {
		tokens, kinds = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(kinds, 6)
	}
	count := uint64(len(tokens))

	var g gguf
	g.field("general.architecture", ggufString, "llama")
	for name, value := range map[string]uint32{
		"context_length": tinyWindow, "embedding_length": width, "feed_forward_length": width, "block_count": 1,
		"attention.head_count": 1, "attention.head_count_kv": 1, "rope.dimension_count": width, "vocab_size": uint32(count),
	} {
		g.field("llama."+name, ggufUint32, value)
	}
	g.field("llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-5))
	g.field("tokenizer.ggml.model", ggufString, "llama")
	g.field("tokenizer.ggml.tokens", ggufArray, append([]any{ggufString, count}, tokens...)...)
	g.field("tokenizer.ggml.scores", ggufArray, ggufFloat32, count, make([]float32, count))
	g.field("tokenizer.ggml.token_type", ggufArray, ggufInt32, count, kinds)
	g.field("tokenizer.chat_template", ggufString, "{% for m in messages %}{{ m.role }}:{{ m.content }}\n{% endfor %}assistant:")

	when := func(condition bool, value float32) float32 {
		if condition {
			return value
		}
		return 0
	}
	g.tensor("token_embd.weight", width, int(count), func(token, i int) float32 { return when(i == 0 && token != y || i == 1 && token == y, 1) })
	g.tensor("output.weight", width, int(count), func(token, i int) float32 { return when(i == 0 && token == y || i == 1 && token == end, 10) })
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		g.tensor(name+".weight", width, 0, func(int, int) float32 { return 1 })
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		g.tensor("blk.0."+name+".weight", width, width, func(int, int) float32 { return 0 })
	}

	const version, alignment = 3, 32
	file := bytes.NewBufferString("GGUF")
	put(file, uint32(version), g.tensorCount, g.fieldCount, g.fields.Bytes(), g.index.Bytes())
	put(file, make([]byte, (alignment-file.Len()%alignment)%alignment), g.data.Bytes())
	path := filepath.Join(t.TempDir(), "tiny.gguf")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
