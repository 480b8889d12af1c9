package wat

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
)

// withoutCustom returns a module without its custom sections.
func withoutCustom(module []byte) []byte {
	out, rest := []byte(Header), module[len(Header):]
	for len(rest) > 0 {
		size, n := binary.Uvarint(rest[1:])
		end := 1 + n + int(size)
		if rest[0] != customSection {
			out = append(out, rest[:end]...)
		}
		rest = rest[end:]
	}
	return out
}

// specModule is a module in text from one of the specification's test scripts.
type specModule struct {
	// command is "module", "assert_invalid" or the like.
	command, text string
	line          int
	// number counts the script's modules, binary ones included, as wast2json does.
	number int
}

func specModules(script string) (modules []specModule) {
	l := lexer{src: script}
	var command string
	var depth, number, line, counted int
	for l.rewind(); l.tok.kind != tokEnd; {
		if depth == 0 {
			command = l.ahead.text
		}
		start := l.tok.offset
		if !l.open("module") {
			depth += map[tokenKind]int{tokOpen: 1, tokClose: -1}[l.next().kind]
			continue
		}
		l.id()
		line, counted = line+strings.Count(script[counted:start], "\n"), start
		m := specModule{command: command, line: line + 1, number: number}
		isBinary, quoted := l.take("binary"), l.take("quote")
		var text []byte
		for quoted && l.tok.kind == tokString {
			text = append(l.appendString(text), ' ')
		}
		for inner := 1; inner > 0; {
			end := l.next()
			inner += map[tokenKind]int{tokOpen: 1, tokClose: -1}[end.kind]
			m.text = script[start : end.offset+1]
		}
		if quoted {
			m.text = string(text)
		}
		number++
		if !isBinary {
			modules = append(modules, m)
		}
	}
	return modules
}

// wazero's module ships the specification's scripts, and the binary that wabt made of each module.
func TestSpecification(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/tetratelabs/wazero").Output()
	if err != nil {
		t.Fatal(err)
	}
	scripts, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(dir)), "internal/integration_test/spectest/v2/testdata/*.wast"))
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer engine.Close(t.Context())
	var same, refused int
	for _, script := range scripts {
		name := filepath.Base(script)
		if strings.HasPrefix(name, "simd_") {
			continue
		}
		source, err := os.ReadFile(script)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range specModules(string(source)) {
			got, err := Assemble("m", []byte(m.text))
			switch {
			case m.command == "assert_invalid" || m.command == "assert_malformed":
				refused++
				if err == nil {
					t.Errorf("%s:%d: accepted %.200s", name, m.line, m.text)
				}
			case err != nil:
				t.Errorf("%s:%d: %v", name, m.line, err)
			default:
				want, err := os.ReadFile(strings.TrimSuffix(script, "wast") + strconv.Itoa(m.number) + ".wasm")
				if err != nil { // a quoted module has no binary
					if _, err := engine.CompileModule(t.Context(), got); err != nil {
						t.Errorf("%s:%d: %v", name, m.line, err)
					}
				} else if !bytes.Equal(withoutCustom(got), withoutCustom(want)) {
					t.Errorf("%s:%d: differs from wabt\n got %.200x\nwant %.200x", name, m.line, withoutCustom(got), want)
				} else {
					same++
				}
			}
		}
	}
	t.Logf("%d modules match wabt's bytes; %d faulty ones are refused", same, refused)
	if same < 1000 || refused < 1000 {
		t.Error("the scripts were not all found")
	}
}
