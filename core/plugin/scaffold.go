package plugin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kcode.invalid/kcode.git/core/plugin/abi"
	"kcode.invalid/kcode.git/core/plugin/internal/hostapi"
	"kcode.invalid/kcode.git/core/plugin/internal/process"
	"kcode.invalid/kcode.git/core/plugin/manifest"
)

// Scaffold writes a starter plugin to the new folder dir, which gives it its name, and returns the
// files' slash paths. It never touches a folder that exists.
func Scaffold(dir string, kind Kind, runtimes ...Runtime) ([]string, error) {
	files, _, err := ScaffoldIn(dir, kind, "", runtimes...)
	return files, err
}

// ScaffoldIn is [Scaffold] in one of the languages that a kind has. It also returns the command line that builds
// the plugin, if it needs building. It is for kcode's own modules, and may change in any release.
func ScaffoldIn(dir string, kind Kind, language string, runtimes ...Runtime) (files []string, build string, err error) {
	starter, err := findStarter(filepath.Base(dir), kind, language, runtimes)
	if err != nil {
		return nil, "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, "", err
	}
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return nil, "", fmt.Errorf("%s exists already; choose another name, or remove it", dir)
	} else if err != nil {
		return nil, "", err
	}
	names, err := writeAll(dir, starter.Files)
	if err != nil {
		return nil, "", errors.Join(err, os.RemoveAll(dir))
	}
	return names, starter.Build, nil
}

func findStarter(name string, kind Kind, language string, runtimes []Runtime) (abi.Starter, error) {
	if err := manifest.CheckName(name); err != nil {
		return abi.Starter{}, err
	}
	if kind == Content && language != "" {
		return abi.Starter{}, errors.New("a Content plugin has no code, and so no language")
	}
	if kind == Content {
		return abi.Starter{Files: contentStarter(name)}, nil
	}
	runtime, err := process.FindRuntime(runtimes, kind)
	if err != nil {
		return abi.Starter{}, err
	}
	scaffolder, ok := runtime.(abi.Scaffolder)
	if !ok {
		return abi.Starter{}, fmt.Errorf("the runtime for %s plugins has no starter", kind)
	}
	starter, err := scaffolder.Scaffold(name, language)
	if err != nil {
		return abi.Starter{}, err
	}
	maps.Copy(starter.Files, stubs(runtimes))
	return starter, nil
}

func writeAll(dir string, files map[string][]byte) ([]string, error) {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := hostapi.SaveFile(context.Background(), dir, name, files[name]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func contentStarter(name string) map[string][]byte {
	// A skill's name has no underscores.
	named := strings.NewReplacer("NAME", name, "SKILL_ID", strings.ReplaceAll(name, "_", "-"))
	files := map[string][]byte{}
	for path, text := range map[string]string{
		manifest.File: `name = "NAME"
version = "0.1.0"
description = "How this team likes its pull requests described"
# Content has no code, and starts no process. It may also hold agents/, output-styles/ and themes/.
kind = "Content"
`,
		"commands/NAME.md": `---
description: Draft a pull request's description
argument-hint: "[BASE BRANCH]"
---
Draft the description of a pull request for this branch. Follow the SKILL_ID skill.
Compare with this branch, or with the default one if none is named: $ARGUMENTS
`,
		"skills/SKILL_ID/SKILL.md": `---
name: SKILL_ID
description: How to describe a pull request. Use it when you write or revise one.
---
Open with the problem, in one sentence that a user would recognise.
Then say what changed and how it was checked. Leave out what the diff shows.
`,
		"tests/main_test.lua": `-- Run these with ` + "`kcode plugins test`" + ` and the plugin's folder.

t.test("the command passes its argument on", function()
  t.contains(t.command("/NAME release").prompt, "named: release")
end)
`,
	} {
		files[named.Replace(path)] = []byte(named.Replace(text))
	}
	return files
}
