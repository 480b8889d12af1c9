package agentcmd

import (
	"strings"
	"testing"
)

func TestOnlyAResumeWithoutAnIDOpensTheList(t *testing.T) {
	for args, bare := range map[string]bool{
		"-r": true, "--resume --model x": true, "--trust --resume": true,
		"--resume 01ABC": false, "-r 01ABC -p hi": false, "--resume=": false, "-p -- -r": false, "__complete --resume": false,
	} {
		if got := strings.Join(MarkBareResume(strings.Fields(args)), " "); strings.Contains(got, pickFlag) != bare {
			t.Errorf("%q became %q", args, got)
		}
	}
}
