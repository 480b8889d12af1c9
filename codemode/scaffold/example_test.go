package scaffold_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/codemode"
	"kcode.invalid/kcode.git/codemode/scaffold"
	"kcode.invalid/kcode.git/core/tool"
)

func Example() {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	dir := filepath.Join(home, "notes")

	fmt.Println(scaffold.New(dir, "notes", "notes-server --stdio", &scaffold.Options{AgentPlugin: true}))
	fmt.Println(scaffold.Sync(dir, codemode.Source{Name: "notes", Tools: []tool.Tool{{Name: "add"}}}))
	cursor, err := scaffold.InCursor(dir, home)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(cursor.Install("/usr/local/bin/kcode"))
	fmt.Println(cursor.Installed())
	// Output:
	// <nil>
	// 1 <nil>
	// <nil>
	// true <nil>
}
