package policy

import (
	"os"
	"path/filepath"
	"slices"

	"kcode.invalid/kcode.git/core/internal/gitconfig"
	"kcode.invalid/kcode.git/core/internal/paths"
)

// gitConfigs are where git starts to read the user's settings.
const gitConfigs = `/etc/gitconfig ~/.gitconfig $XDG_CONFIG_HOME/git/config $GIT_CONFIG_GLOBAL $GIT_CONFIG_SYSTEM`

// gitPathKeys are the settings that name a file or a folder which git reads.
const gitPathKeys = `core.excludesfile core.attributesfile core.hookspath commit.template init.templatedir mailmap.file
	blame.ignorerevsfile diff.orderfile gpg.*.allowedsignersfile http.sslcainfo http.*.sslcainfo`

// maxGitConfigs bounds how many files are followed.
const maxGitConfigs = 100

// addGitSettings opens the files that the user's git settings include or name. Git does not start if it
// cannot read one that is included.
func (a *Areas) addGitSettings() {
	configs := a.expand(gitConfigs)
	for i := 0; i < min(len(configs), maxGitConfigs); i++ {
		text := a.readTrusted(configs[i])
		if text != "" {
			a.gitSettings[resolve(configs[i])] = true
		}
		for key, value := range gitconfig.Settings(text) {
			path := paths.Abs(filepath.Dir(configs[i]), a.Home, value)
			switch {
			case value == "":
			case isInclude(key) && !slices.Contains(configs, path):
				configs = append(configs, path)
				if a.isClosed(path) {
					a.addAll([]string{path}, settings)
				}
			case hasWord(gitPathKeys, key) && (value[0] == '~' || filepath.IsAbs(value)) && a.isClosed(path): // others start from the project
				a.addAll([]string{path}, readable)
			}
		}
	}
}

// addIncludedSettings does the same for what the repository's settings include, as with the login of a CI system.
// Those may have come from anybody, so they open nothing but further settings of git's.
func (a *Areas) addIncludedSettings() {
	configs := []string{filepath.Join(a.common, "config"), filepath.Join(a.gitDir, "config.worktree")}
	for i := 0; i < min(len(configs), maxGitConfigs); i++ {
		text, _ := readRegular(resolve(configs[i]), maxSettingsSize)
		for key, value := range gitconfig.Settings(text) {
			path := paths.Abs(filepath.Dir(configs[i]), a.Home, value)
			if !isInclude(key) || slices.Contains(configs, path) || !gitconfig.IsSettings(a.readTrusted(path)) {
				continue
			}
			if a.isClosed(path) {
				a.addAll([]string{path}, settings)
			}
			configs = append(configs, path)
			a.gitSettings[resolve(path)] = true
		}
	}
}

func isInclude(key string) bool { return key == "include.path" || key == "includeif.*.path" }

func (a *Areas) isClosed(path string) bool {
	kind := a.find(resolve(path)).kind
	return kind == outside || kind == sharedTemp
}

// IsGitSettings reports whether git reads its settings from a file. Such a file is a secret only for the logins in it.
// None in the work tree counts, since git would take a copy without those for the file that it is to store.
func (a *Areas) IsGitSettings(path string) bool {
	return a.gitSettings[path] || gitconfig.IsLocal(path)
}

// ForCopy returns what it takes to read a file of git's settings without its logins. Those of another
// repository are as closed as their folder is.
func (p *Policy) ForCopy(path string) []Need {
	if p.gitSettings[path] || !p.isClosed(path) {
		return nil
	}
	return []Need{{Use: Use{Op: Read, Path: filepath.Dir(path), Dir: true}, Class: Outside}}
}

func holdsGitLogin(path string) bool {
	text, _ := readRegular(path, gitconfig.MaxSize)
	return gitconfig.HoldsLogin(text)
}

// readTrusted returns the text of a small file that no command can have written, and otherwise "".
func (a *Areas) readTrusted(name string) string {
	path := resolve(name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSettingsSize || a.commandsCanLink(name) || a.commandsCanLink(path) {
		return ""
	}
	text, _ := os.ReadFile(path) // what cannot be read names nothing
	return string(text)
}
