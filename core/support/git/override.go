package git

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// baseEnviron returns environ with the precautions that need no look at the repository.
func baseEnviron(environ []string) []string {
	if environ == nil {
		environ = os.Environ()
	}
	environ = slices.DeleteFunc(slices.Clone(environ), func(variable string) bool {
		// These would have git work on another repository than the one whose settings were read.
		// They are set when kcode is run from a git hook.
		switch name, _, _ := strings.Cut(variable, "="); name {
		case "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_CONFIG":
			return true
		}
		return false
	})
	environ = append(environ,
		"GIT_ALLOW_PROTOCOL=none", // every transport can be told to start a program
		"GIT_NO_LAZY_FETCH=1",
		"GIT_TERMINAL_PROMPT=0",
		"GIT_OPTIONAL_LOCKS=0", // `git status` then leaves the index alone
		"GIT_PAGER=cat",
		"GIT_EDITOR=:",
		"GIT_SEQUENCE_EDITOR=:",
	)
	return withSettings(environ, []setting{
		{key: "core.fsmonitor", value: ""},
		{key: "core.hookspath", value: os.DevNull},
		{key: "submodule.recurse", value: "false"},
		{key: "maintenance.auto", value: "false"},
		{key: "gc.auto", value: "0"},
	})
}

// withSettings adds settings to environ. They outrank every file, and git hands them on to submodules.
func withSettings(environ []string, settings []setting) []string {
	const countPrefix = "GIT_CONFIG_COUNT="
	count := 0
	var result []string
	for _, variable := range environ {
		if text, ok := strings.CutPrefix(variable, countPrefix); ok {
			count, _ = strconv.Atoi(text) // git takes an empty count for none, too
		} else {
			result = append(result, variable)
		}
	}
	for _, s := range settings {
		result = append(result, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(result, countPrefix+strconv.Itoa(count))
}

// overrides returns the settings that undo each of the repository's which names a program. The user's
// own value comes back where there is one.
func overrides(settings []setting) []setting {
	users := map[string]string{}
	for _, s := range settings {
		if !s.fromRepository {
			users[s.key] = s.value
		}
	}
	var result, last []setting
	done := map[string]bool{}
	for _, s := range settings {
		if !s.fromRepository || done[s.key] {
			continue
		}
		done[s.key] = true
		last = append(last, switchesOff(s.key)...)
		value, names := harmlessValue(s.key)
		if !names {
			continue
		}
		if own, ok := users[s.key]; ok {
			value = own
		}
		result = append(result, setting{key: s.key, value: value})
	}
	return append(result, last...)
}

// splitKey returns a key's pattern, such as "filter.*.clean", and the subsection that * stands for.
// Git lists sections and names in lower case.
func splitKey(key string) (pattern, subsection string) {
	first, last := strings.Index(key, "."), strings.LastIndex(key, ".")
	if first == last {
		return key, ""
	}
	return key[:first] + ".*" + key[last:], key[first+1 : last]
}

// plainDiff stands in for an external diff program, which no value switches off.
const plainDiff = `plain() { diff -u -L "a/$1" -L "b/$1" -- "$2" "$5"; return 0; }; plain`

// harmlessValue reports whether a key names a program, and if so gives a value with which git still works.
func harmlessValue(key string) (value string, namesProgram bool) {
	pattern, subsection := splitKey(key)
	switch pattern {
	case "filter.*.clean", "filter.*.smudge", "filter.*.process", "core.askpass", "credential.helper", "credential.*.helper":
		return "", true
	case "filter.*.required", "diff.*.cachetextconv", "log.showsignature", "status.submodulesummary":
		return "false", true
	case "diff.*.textconv", "interactive.difffilter":
		return "cat", true
	case "diff.external", "diff.*.command":
		return plainDiff, true
	case "diff.submodule": // "diff" runs git in submodules that the index no longer lists
		return "short", true
	case "submodule.*.update":
		return "checkout", true
	case "core.sshcommand":
		return "ssh", true
	case "gpg.program":
		return "gpg", true
	case "gpg.*.program":
		switch subsection {
		case "ssh":
			return "ssh-keygen", true
		case "x509":
			return "gpgsm", true
		}
		return "gpg", true
	case "merge.*.driver", "gpg.*.defaultkeycommand", "tar.*.command", "difftool.*.cmd", "mergetool.*.cmd":
		return "false", true
	case "core.alternaterefscommand", "trailer.*.cmd", "trailer.*.command", "hook.*.command":
		return "true", true
	}
	return "", false
}

// switchesOff returns the settings that turn a whole feature off, for a key that no later value replaces.
func switchesOff(key string) []setting {
	pattern, subsection := splitKey(key)
	switch {
	case pattern == "credential.helper" || pattern == "credential.*.helper":
		return []setting{{key: "credential.helper"}} // helpers add up, and an empty one clears the list
	case pattern == "hook.*.command" || pattern == "hook.*.event":
		return []setting{{key: "hook." + subsection + ".enabled", value: "false"}}
	case strings.HasPrefix(strings.ToLower(key), "lfs.extension."), strings.HasPrefix(strings.ToLower(key), "lfs.customtransfer."):
		// The user's own filter would start these.
		return []setting{
			{key: "filter.lfs.clean"}, {key: "filter.lfs.smudge"}, {key: "filter.lfs.process"},
			{key: "filter.lfs.required", value: "false"},
		}
	}
	return nil
}
