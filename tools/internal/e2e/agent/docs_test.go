package agent_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/model/scripted"
)

const repository = "../../../.."

func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(repository + "/docs/*.md")
	if len(paths) == 0 {
		t.Skip("the manual is not here")
	}
	texts := map[string]string{}
	for _, path := range append(paths, repository+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[filepath.Clean(path)] = string(text)
	}
	return texts
}

// commands returns a script that saves each block of a page that begins with its path in a comment, and runs
// the commands of its console blocks, with their continued lines and here-documents.
func commands(page string) string {
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		if path := regexp.MustCompile(`^(?:#|--) ((?:~/)?\.kcode/\S+)\n`).FindStringSubmatch(block[2]); path != nil {
			fmt.Fprintf(&script, "mkdir -p %s\ncat >%s <<'EOF'\n%sEOF\n", filepath.Dir(path[1]), path[1], block[2])
			if strings.HasSuffix(path[1], "config.toml") {
				script.WriteString("kcode --trust config check >problems 2>&1\nif grep 'unknown key' problems; then false; fi\n")
			}
		}
		continued, document := false, false
		for line := range strings.Lines(block[2]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok && block[1] == "console" || continued {
				script.WriteString(command)
				document = strings.HasSuffix(line, "<<'EOF'\n") || strings.HasSuffix(line, "<<EOF\n") || document && line != "EOF\n"
				continued = document || strings.HasSuffix(line, "\\\n") || strings.HasSuffix(line, "|\n")
			}
		}
	}
	return script.String()
}

func TestTheCommandsInTheManualRun(t *testing.T) {
	for path, page := range pages(t) {
		script := commands(page)
		if script == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			stop, err := serve(home, scripted.New())
			defer stop()
			if err != nil {
				t.Fatal(err)
			}
			cmd := exec.CommandContext(t.Context(), "bash", "-euxo", "pipefail", "-c", script)
			cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "OLLAMA_HOST=127.0.0.1:0"}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	link := regexp.MustCompile(`\]\(([^:)#]*)#?([^:)]*)\)`)
	notInAnchor := regexp.MustCompile(`[^\w\n -]`)
	for path, page := range all {
		readme := all[filepath.Clean(repository+"/README.md")]
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, m := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			target := path
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(path), m[1])
			}
			anchors := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(all[target]), ""), " ", "-")
			if _, err := os.Stat(target); err != nil || m[2] != "" && !strings.Contains(anchors, "\n-"+m[2]+"\n") {
				t.Errorf("%s links to %s#%s, which is not there", filepath.Base(path), m[1], m[2])
			}
		}
	}
}
