package complete

import (
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/tui/internal/golden"
)

func TestCommands(t *testing.T) {
	commands := []core.Command{{Name: "compact", Description: "Summarise"}, {Name: "mode", Description: "Set the mode", Hint: "[MODE]"}, {Name: "model"}, {Name: "quit"}}
	golden.Check(t, "commands", Commands(commands, "/m", 2).View(40, 8))
	for text, want := range map[string]bool{"/": true, "/mo": true, "/mode x": false, "/etc/hosts": false, "a /b": false, "": false} {
		if namesCommand(text, len(text)) != want {
			t.Errorf("NamesCommand(%q) is not %v", text, want)
		}
	}
}

func TestFiles(t *testing.T) {
	paths := []string{"docs/", "docs/read me.md", "internal/mapping/info.go", "cmd/main.go", "logo.png"}
	for text, want := range map[string]core.Completion{
		"see @main": {Value: "@cmd/main.go ", From: 4, To: 9},
		"@rdme":     {Value: `@"docs/read me.md" `, To: 5},
		"a\n@DOC":   {Value: "@docs/", From: 2, To: 6},
	} {
		if got := Files(paths, text, len(text)).Completion(); got != want {
			t.Errorf("%q gave %+v, want %+v", text, got, want)
		}
	}
	if Mention("me@example.com", 14) >= 0 || Files(paths, "@zzz", 4) != nil {
		t.Error("an address, or a word that matches nothing, is completed")
	}
}

func TestAMentionIsCompletedWhereverItWouldAttach(t *testing.T) {
	paths := []string{"my docs/a b.go", "main.go"}
	for text, want := range map[string]string{
		`see @"my docs/"`: `see @"my docs/a b.go" `, `@"my docs/"a`: `@"my docs/a b.go" `, `@"my do`: `@"my docs/a b.go" `,
		"(@mai": "(@main.go ", "見て@mai": "見て@main.go ", `@"my docs/" @mai`: `@"my docs/" @main.go `,
		"me@mai": "", `@"my docs/" mai`: "",
	} {
		got := ""
		if Mention(text, len(text)) >= 0 {
			c := Files(paths, text, len(text)).Completion()
			got = text[:c.From] + c.Value
		}
		if got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
