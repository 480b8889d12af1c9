package feed

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"

	"kcode.invalid/kcode.git/tui/internal/transcript"
)

// maxShortArgument is the longest argument that may name what a call is about.
const maxShortArgument = 500

// preview shows a call while its arguments are still arriving, so that a long write can be watched. It reads
// only the strings of the outermost object, and each byte once.
type preview struct {
	call *transcript.Call
	// block is nil until an argument has turned out to be long.
	block *transcript.Block
	// short holds the arguments that are complete and short.
	short map[string]string

	started, freeForm bool
	depth             int
	inString          bool
	// isValue says that the string which is open, or the next one, is a value and no key.
	isValue bool
	key     string
	// text is the open string so far, or once that is long, the part that has not been shown.
	text strings.Builder
	long bool
	// escape is an escape sequence that has not ended, and high the first half of a surrogate pair.
	escape string
	high   rune
}

// startPreview follows the start of a call's arguments.
func (f *Feed) startPreview(name string) {
	f.preview = &preview{call: &transcript.Call{Tools: f.Tools, Name: name, Args: []byte("{}"), Arriving: true}, short: map[string]string{}}
}

// extendPreview takes the next piece of the arguments.
func (f *Feed) extendPreview(piece string) {
	p := f.preview
	if p == nil {
		return
	}
	p.read(piece)
	if p.block == nil && p.call.Output != "" {
		if n := len(f.reply); n > 0 {
			f.reply[n-1].Finish()
		}
		p.block = f.Add(&transcript.Block{Kind: transcript.Tool, Call: p.call})
		f.previews = append(f.previews, p.block)
	}
	if p.block != nil {
		p.block.Changed()
	}
}

// endPreviews makes way for the calls themselves.
func (f *Feed) endPreviews() {
	for _, block := range f.previews {
		f.Remove(block)
	}
	f.preview, f.previews = nil, nil
}

func (p *preview) read(piece string) {
	if trimmed := strings.TrimSpace(piece); !p.started && trimmed != "" {
		p.started, p.freeForm = true, trimmed[0] != '{'
	}
	if p.freeForm { // a tool that takes plain text, as a patch is
		p.call.Progress(piece)
		return
	}
	for i := range len(piece) {
		switch c := piece[i]; {
		case !p.inString:
			p.readStructure(c)
		case p.escape != "" || c == '\\':
			p.readEscape(c)
		case c == '"':
			p.endString()
		default:
			p.text.WriteByte(c)
		}
	}
	p.showText()
}

func (p *preview) readStructure(c byte) {
	switch c {
	case '"':
		p.inString = true
	case '{', '[':
		p.depth++
	case '}', ']':
		p.depth--
	case ':', ',':
		p.isValue = c == ':'
	}
}

func (p *preview) readEscape(c byte) {
	p.escape += string(rune(c))
	if len(p.escape) < len(`\n`) || p.escape[1] == 'u' && len(p.escape) < len(`\u0000`) {
		return
	}
	escape := p.escape
	p.escape = ""
	if escape[1] != 'u' {
		var decoded string
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &decoded) // one that means nothing shows nothing
		p.text.WriteString(decoded)
		return
	}
	code, _ := strconv.ParseUint(escape[2:], 16, 16) // likewise
	switch r := rune(code); {
	case !utf16.IsSurrogate(r):
		p.text.WriteRune(r)
	case p.high == 0:
		p.high = r
	default:
		p.text.WriteRune(utf16.DecodeRune(p.high, r))
		p.high = 0
	}
}

// showText passes on the open string once it has proved to be a long argument. It replaces the one before.
func (p *preview) showText() {
	if !p.inString || !p.isValue || p.depth != 1 {
		return
	}
	if !p.long && (p.text.Len() > maxShortArgument || strings.Contains(p.text.String(), "\n")) {
		p.long = true
		p.call.Restart()
	}
	if p.long {
		p.call.Progress(p.text.String())
		p.text.Reset()
	}
}

func (p *preview) endString() {
	p.showText()
	switch text := p.text.String(); {
	case p.depth != 1 || p.long:
	case p.isValue:
		p.short[p.key] = text
		args, _ := json.Marshal(p.short) // it holds only strings
		p.call.SetArgs(args)
	default:
		p.key = text
	}
	p.inString, p.long = false, false
	p.text.Reset()
}
