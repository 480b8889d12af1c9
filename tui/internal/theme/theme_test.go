package theme

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charmbracelet/colorprofile"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/styled"
)

func install(t *testing.T, files map[string]string) (themes []core.Theme) {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		themes = append(themes, core.Theme{Name: strings.TrimSuffix(name, filepath.Ext(name)), Path: path})
	}
	return themes
}

func load(t *testing.T, name string, installed []core.Theme) *Theme {
	t.Helper()
	theme, err := Load(name, installed)
	if err != nil {
		t.Fatal(err)
	}
	return theme
}

func TestLeavesFollowTheTerminal(t *testing.T) {
	moss, base := load(t, "Moss", []core.Theme{{Name: "moss", Path: "testdata/moss.ron"}}), load(t, Default, nil)
	dark, light := moss.Painter(colorprofile.TrueColor, true).colors, moss.Painter(colorprofile.TrueColor, false).colors
	if dark[styled.Background] != styled.RGB|0x101a12 || light[styled.Background] != styled.RGB|0xf4fbf2 || light[styled.Accent] != styled.RGB|0x3f9d55 {
		t.Errorf("dark %x, light %x", dark, light)
	}
	if light[styled.Text] != base.light[styled.Text] || moss.Warnings != nil {
		t.Errorf("on the light background the text is %x; warnings %q", light[styled.Text], moss.Warnings)
	}
	if load(t, "wingman-dark", nil).Painter(colorprofile.TrueColor, false).colors != base.dark {
		t.Error("wingman-dark is not dark in a light terminal")
	}
}

func TestJSONAndChains(t *testing.T) {
	themes := install(t, map[string]string{
		"wingman-light.json": "\uFEFF{\r\n\"extends\": \"wingman-light\", \"Colors\": {\"Link\": \"#F00\"}}\r\n",
		"top.ron":            "(extends: \"wingman-light\", colors: (\ncode: (light: \"green\"),\nacent: \"red\"))",
	})
	top := load(t, "top", themes)
	if colors := top.Painter(colorprofile.ANSI256, true).colors; colors[styled.Link] != styled.RGB|0xff0000 || colors[styled.Code] != styled.ANSI|2 {
		t.Errorf("colours %x", colors)
	}
	if len(top.Warnings) != 1 || !strings.Contains(top.Warnings[0], `top.ron:3: unknown token "acent" (did you mean "accent"?)`) {
		t.Errorf("warnings %q", top.Warnings)
	}
}

func TestBrokenThemesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"(\ncolors: (\ntext: \"#12\"))":          `a.ron:3: text: "#12" is no colour`,
		"(\ncolors: (text: (dusk: \"red\")))":    `a.ron:2: text has the leaf "dusk"`,
		"(\n\nextends: \"nope\")":                `a.ron:3: extends: no theme is called "nope"; choose from wingman,`,
		"(extends: \"b\")":                       "in a circle: a → b → a",
		"(\nversion: 2)":                         "a.ron:2: this theme has format version 2",
		"(appearance: \"dim\")":                  `a.ron:1: appearance is "dim"`,
		"(colors: (\ntext: \"red\"\nlink: 1))":   "a.ron:3: expected `,`",
		"[]":                                     "a.ron:1: a theme looks like",
		strings.Repeat(" ", maxSize+1) + "(a:1)": "larger than the limit of 1 MiB",
	} {
		_, err := Load("a", install(t, map[string]string{"a.ron": text, "b.ron": `(extends: "a")`}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", text, err, want)
		}
	}
}

// contrast is the ratio that WCAG 2 defines.
func contrast(a, b styled.Color) float64 {
	luminance := func(c styled.Color) (sum float64) {
		for i, weight := range []float64{0.0722, 0.7152, 0.2126} {
			v := float64(c>>(8*i)&255) / 255
			if v <= 0.04045 {
				sum += weight * v / 12.92
			} else {
				sum += weight * math.Pow((v+0.055)/1.055, 2.4)
			}
		}
		return sum + 0.05
	}
	return max(luminance(a), luminance(b)) / min(luminance(a), luminance(b))
}

func TestBundledThemesAreLegible(t *testing.T) {
	for name, least := range map[string]float64{Default: 4, "wingman-high-contrast": 7} {
		theme := load(t, name, nil)
		for _, colors := range [][styled.Tokens]styled.Color{theme.dark, theme.light} {
			for token := styled.Text; token < styled.Tokens; token++ {
				on := colors[styled.Background]
				switch token {
				case styled.AddedBackground, styled.RemovedBackground, styled.AddedWords, styled.RemovedWords:
					on = colors[styled.Text]
				case styled.OnAccent:
					on = colors[styled.Accent]
				}
				if ratio := contrast(colors[token], on); ratio < least || colors[token] == 0 {
					t.Errorf("%s: %s has a contrast of %.1f on %x", name, styled.TokenNames[token], ratio, on)
				}
			}
		}
	}
}

func TestPaint(t *testing.T) {
	line := []styled.Line{{styled.Error.Bold("a\x1b"), styled.Style{BG: styled.Selection}.Span("b"), styled.Faint.Span("c")}}
	for profile, want := range map[colorprofile.Profile]string{
		colorprofile.TrueColor: "^[0;1;38;2;242;139;147;48;2;20;22;28ma ^[0;38;2;216;220;230;48;2;51;67;107mb^[0;38;2;117;126;148;48;2;20;22;28mc^[m",
		colorprofile.ANSI:      "^[0;1;31ma ^[0;7mb^[0;2mc^[m",
		colorprofile.ASCII:     "^[0;1ma ^[0;7mb^[0;2mc^[m",
	} {
		if got := strings.ReplaceAll(load(t, "wingman-dark", nil).Painter(profile, true).Paint(line, 4), "\x1b", "^"); got != want {
			t.Errorf("%v: got %s, want %s", profile, got, want)
		}
	}
}

func TestTheManualListsEveryToken(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/themes.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range styled.TokenNames[1:] {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/themes.md lacks %s", name)
		}
	}
}
