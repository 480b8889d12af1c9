package settings

import (
	"context"

	"kcode.invalid/kcode.git/core"
)

const initPrompt = `Write AGENTS.md in the root of this project: the instructions that a coding agent reads before it works here.

First look at the README, the build and CI files, a sample of the code and the tests, and any instructions for other agents or editors.
If AGENTS.md or CLAUDE.md exists, improve that file in place and keep what is still true.

Include only what a newcomer would get wrong or take long to find:
- the exact commands to build, lint, run all tests and run one test;
- how the main parts fit together, in a few lines;
- the conventions that no linter enforces, and the traps.

State nothing that you have not seen in the project. Leave out general advice and lists of files. Stay under 60 lines.`

func runInit(_ context.Context, _ *core.Session, wishes string) (core.Output, error) {
	text := initPrompt
	if wishes != "" {
		text += "\n\nThe user adds: " + wishes
	}
	return core.Output{Prompt: &core.Input{Text: text}}, nil
}
