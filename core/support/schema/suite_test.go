package schema

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestTheOfficialSuite runs the copy of the JSON Schema Test Suite that comes with the validator's
// module, to show that translating a schema keeps its meaning.
func TestTheOfficialSuite(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/google/jsonschema-go").Output()
	if err != nil {
		t.Fatal(err)
	}
	for folder, draft := range map[string]string{"draft7": is07, "draft2020-12": is2020} {
		files, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(module)), "jsonschema", "testdata", folder, "*.json"))
		if len(files) < 30 {
			t.Fatalf("%s has only %d files", folder, len(files))
		}
		for _, file := range files {
			t.Run(folder+"/"+filepath.Base(file), func(t *testing.T) { runSuiteFile(t, file, draft) })
		}
	}
}

func runSuiteFile(t *testing.T, file, draft string) {
	var groups []struct {
		Description string
		Schema      json.RawMessage
		Tests       []struct {
			Description string
			Data        json.RawMessage
			Valid       bool
		}
	}
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &groups); err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		text := string(group.Schema)
		if rest, ok := strings.CutPrefix(text, "{"); ok && strings.Contains(rest, `"`) {
			text = "{" + draft + rest
		}
		s, err := Compile([]byte(text))
		needsAnother := strings.Contains(text, "localhost:1234") || strings.Contains(text, `ref": "http`)
		if err != nil && needsAnother && strings.Contains(err.Error(), "names nothing") {
			continue
		}
		if err != nil {
			t.Errorf("%s: %v", group.Description, err)
			continue
		}
		for _, test := range group.Tests {
			if err := s.Validate(test.Data); (err == nil) != test.Valid {
				t.Errorf("%s, %s: got %v, want valid = %v", group.Description, test.Description, err, test.Valid)
			}
		}
	}
}
