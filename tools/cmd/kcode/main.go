// Command kcode is a coding agent for the terminal.
package main

import (
	"os"

	"kcode.invalid/kcode.git/tools/internal/cli"
)

func main() { os.Exit(cli.Main()) }
