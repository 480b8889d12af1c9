package shell

import (
	"slices"
	"strings"
	"testing"
)

func someEnv(name string) string { return map[string]string{"PATH": "/bin", "HOME": "/home/u"}[name] }

func TestExports(t *testing.T) {
	variables, skipped := Exports(`# a remark
export A='x $y' B=a\ b
export PATH="$PATH:${HOME}/bin"
C=~/c; export C
export D=$(id)
source x
export E="${NONE:-$B}" F=
`, someEnv)
	want := []string{"A=x $y", "B=a b", "PATH=/bin:/home/u/bin", "C=/home/u/c", "E=a b", "F="}
	if !slices.Equal(variables, want) || skipped != 5 {
		t.Errorf("got %q, and line %d skipped", variables, skipped)
	}
}

func FuzzExports(f *testing.F) {
	f.Add("export A=\"${B:-~/x}\" C\nD[1]=2\nexport -n E")
	f.Fuzz(func(t *testing.T, source string) {
		Expanded(source, someEnv)
		variables, skipped := Exports(source, someEnv)
		if skipped > strings.Count(source, "\n")+1 || slices.ContainsFunc(variables, func(v string) bool { return strings.Index(v, "=") < 1 }) {
			t.Fatalf("got %q, and line %d skipped", variables, skipped)
		}
	})
}
