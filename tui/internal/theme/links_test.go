package theme

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/tui/internal/styled"
)

func TestOnlyWebAddressesAndFilesThatExistAreLinks(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a b.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	colors, _ := Load(Default, nil)
	p := colors.Painter(colorprofile.TrueColor, true)
	p.LinkFrom(dir)
	for target, want := range map[string]string{
		"https://example.com/a?b=1": "https://example.com/a?b=1", "a b.go:12:3": "/a%20b.go", "a b.go#L2-4": "/a%20b.go",
		"fmt.Println": "", "javascript:alert(1)": "", "ssh://host": "", "https://example.com/?\x1b]2;x\a": "", "https://example.com/?\u009c": "",
	} {
		painted := p.Paint([]styled.Line{{styled.Style{Link: target}.Span("text")}}, 4)
		if linked := strings.Contains(painted, "\x1b]8;"); linked != (want != "") || linked && !strings.Contains(painted, want+"\atext") {
			t.Errorf("%q is painted as %q, want a link to %q", target, painted, want)
		}
	}
}
