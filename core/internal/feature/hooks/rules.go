package hooks

import (
	"kcode.invalid/kcode.git/core/internal/access"
	"kcode.invalid/kcode.git/core/permission"
)

// StateRules allow writing the files in a folder's .claude in which hooks keep their state. The rest of .claude stays
// protected, as it decides what runs later.
func StateRules(dir string) access.Rules { return rulesFrom(dir, "fs_edit(.claude/*.local.md*)") }

// NoSettingsRules are the deny rules that go with [StateRules], whose pattern also fits settings.local.md.json.
func NoSettingsRules(dir string) access.Rules {
	return rulesFrom(dir, "fs_edit(.claude/*.local.md*.json)")
}

// NoLocalSettingsRules keep a plugin from reading the file in which users of Claude Code keep keys, under "env".
func NoLocalSettingsRules(dir string) access.Rules {
	return rulesFrom(dir, "fs_read(**/.claude/settings.local.json)")
}

func rulesFrom(dir, rule string) access.Rules {
	rules, _ := access.ParseRules([]string{rule}) // it is a constant
	return rules.From(dir)
}

// EditMode returns the mode in which to confine a program that may change the project, given the session's. That
// is never bypass, and in plan mode nothing changes the project.
func EditMode(session permission.Mode) permission.Mode {
	if session == permission.Plan {
		return permission.Default
	}
	return permission.AcceptEdits
}
