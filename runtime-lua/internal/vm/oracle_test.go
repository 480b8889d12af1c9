package vm_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"

	"kcode.invalid/kcode.git/runtime-lua/internal/vm"
)

var (
	seed  = flag.Uint64("lua.seed", 1, "seed of the differential tests")
	scale = flag.Int("lua.scale", 1, "how many times more cases the differential tests try")
)

// run returns what a program prints, and how it fails.
func run(ctx context.Context, source string) (string, error) {
	var out strings.Builder
	s := vm.New(vm.Options{
		Files: map[string][]byte{"main.lua": []byte(source)},
		Print: func(_ context.Context, line string) { out.WriteString(line + "\n") },
	})
	defer s.Close()
	err := s.Do(ctx, func(L *lua.LState) { s.Run(L, "main.lua") })
	return out.String(), err
}

// reference returns what the reference interpreter prints for a program.
func reference(t *testing.T, source string) string {
	t.Helper()
	program, err := exec.LookPath("lua5.1")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("lua5.1 is not installed")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.lua"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, "main.lua")
	cmd.Dir, cmd.Env = dir, []string{"LC_ALL=C", "TZ=UTC"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("lua5.1: %v\n%s", err, out[max(len(out)-500, 0):])
	}
	return string(out)
}

// prelude gives a case show(...), which records values, and where(pcall(...)), which records an error's
// position without its words. A case's line holds what it showed and returned, or ERROR.
const prelude = `
local shown
function show(...)
  for i = 1, select("#", ...) do
    local v = select(i, ...)
    if type(v) == "string" then v = '"' .. v:gsub("[^%w%p ]", function(c) return "\\" .. c:byte() end) .. '"'
    elseif type(v) == "number" and v ~= v then v = "nan"
    elseif v == 0 then v = 0
    elseif type(v) == "number" then v = ("%.14g"):format(v) -- kcode prints more digits of a large whole number
    elseif type(v) == "table" or type(v) == "function" or type(v) == "thread" then v = type(v) end
    shown[#shown + 1] = tostring(v)
  end
  return ...
end
function where(ok, e, ...) show(ok, not ok and type(e) == "string" and e:match("^.-:%d+:") or e, ...) end
function case(f)
  shown = {}
  if not pcall(function() show(f(1, nil, "three")) end) then shown[#shown + 1] = "ERROR" end
  print(table.concat(shown, " "))
end
`

// agree checks that each case, the body of a function, does the same here and in the reference.
func agree(t *testing.T, cases []string) {
	t.Helper()
	var source strings.Builder
	source.WriteString(prelude)
	for _, c := range cases {
		fmt.Fprintf(&source, "case(function(...) %s\nend)\n", c)
	}
	want := strings.Split(reference(t, source.String()), "\n")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	printed, err := run(ctx, source.String())
	got := strings.Split(printed, "\n")
	if err != nil && len(got) <= len(cases) {
		t.Fatalf("seed %d: %v, in or after: %s", *seed, err, cases[len(got)-1])
	}
	if err != nil || len(got) != len(cases)+1 || len(want) != len(got) {
		t.Fatalf("%d cases gave %d lines here and %d in lua5.1: %v", len(cases), len(got)-1, len(want)-1, err)
	}
	differing, failing := 0, 0
	for i, c := range cases {
		if strings.HasSuffix(want[i], "ERROR") {
			failing++
		}
		if got[i] != want[i] && differing < 5 {
			differing++
			t.Errorf("seed %d: %s\n   here: %s\n lua5.1: %s", *seed, c, got[i], want[i])
		}
	}
	if failing > len(cases)/2 {
		t.Errorf("%d of %d cases only raise an error, so they compare little", failing, len(cases))
	}
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) several(most int, separator string, one func() string) string {
	parts := make([]string, d.IntN(most+1))
	for i := range parts {
		parts[i] = one()
	}
	return strings.Join(parts, separator)
}

// agreeOnRandom compares batches of cases that one makes.
func agreeOnRandom(t *testing.T, batch int, one func(dice) string) {
	t.Helper()
	t.Parallel()
	d := dice{rand.New(rand.NewPCG(*seed, 0))}
	for i := 0; i < *scale && !t.Failed(); i++ {
		cases := make([]string, batch)
		for i := range cases {
			cases[i] = one(d)
		}
		agree(t, cases)
	}
}
