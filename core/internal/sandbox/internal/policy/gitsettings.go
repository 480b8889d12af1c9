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

// addGitSettings opens the files that the user's git settings include or name. Git does not start if it
// cannot read one that is included.
func (a *Areas) addGitSettings() {
	const most = 100
	closed := func(path string) bool {
		kind := a.find(resolve(path)).kind
		return kind == outside || kind == sharedTemp
	}
	configs := a.expand(gitConfigs)
	for i := 0; i < min(len(configs), most); i++ {
		for key, value := range gitconfig.Settings(a.readTrusted(configs[i])) {
			includes := key == "include.path" || key == "includeif.*.path"
			path := paths.Abs(filepath.Dir(configs[i]), a.Home, value)
			switch {
			case value == "":
			case includes && !slices.Contains(configs, path):
				configs = append(configs, path)
				if closed(path) {
					a.addAll([]string{path}, settings)
				}
			case hasWord(gitPathKeys, key) && (value[0] == '~' || filepath.IsAbs(value)) && closed(path): // others start from the project
				a.addAll([]string{path}, readable)
			}
		}
	}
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
