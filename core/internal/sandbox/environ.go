package sandbox

import (
	"slices"
	"strings"
)

// quiet switches off what programs do on the side, and would bring a question that is not about the work.
// Without optional locks `git status` does not write the index, which undo would take for a change. The
// others stop checks for updates and reports of use, each of which is a connection to a host.
const quiet = `GIT_OPTIONAL_LOCKS=0 DO_NOT_TRACK=1 NO_UPDATE_NOTIFIER=1 npm_config_update_notifier=false npm_config_audit=false
	PIP_DISABLE_PIP_VERSION_CHECK=1 DENO_NO_UPDATE_CHECK=1 CHECKPOINT_DISABLE=1 GH_NO_UPDATE_NOTIFIER=1 YARN_ENABLE_TELEMETRY=0
	NEXT_TELEMETRY_DISABLED=1 NUXT_TELEMETRY_DISABLED=1 ASTRO_TELEMETRY_DISABLED=1 GATSBY_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1
	STORYBOOK_DISABLE_TELEMETRY=1 NG_CLI_ANALYTICS=false DOTNET_CLI_TELEMETRY_OPTOUT=1`

// environment returns the program's variables. Of those in quiet, one that the user has set stays as it is.
func (r *Run) environment() []string {
	env := slices.Concat(r.policy.Environ, r.profile.Env, []string{"TMPDIR=" + r.policy.Write[0]})
	for setting := range strings.FieldsSeq(quiet) {
		name, _, _ := strings.Cut(setting, "=")
		isSet := slices.ContainsFunc(env, func(variable string) bool {
			other, _, _ := strings.Cut(variable, "=")
			return strings.EqualFold(other, name) // npm takes either case
		})
		if !isSet {
			env = append(env, setting)
		}
	}
	return env
}
