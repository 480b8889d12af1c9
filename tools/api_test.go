package tools_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// unstable is what the comment of a name, of its type or of its package says if the name is not stable.
const unstable = "for kcode's own modules"

// The table in docs/embedding.md says what is stable. Every other exported name must say that it is not, and
// must be needed outside its package.
func TestTheExportedAPI(t *testing.T) {
	manual, err := os.ReadFile("../docs/embedding.md")
	if err != nil {
		t.Skip("the manual is not here")
	}
	for _, problem := range checkAPI(readExports(t, os.DirFS("..")), string(manual)) {
		t.Error(problem)
	}
}

func checkAPI(e *exports, manual string) (problems []string) {
	patterns := stableNames(manual)
	for _, pattern := range patterns { // In a package with stable names, each of the others must speak for itself.
		pkg, _, _ := strings.Cut(pattern, ".")
		delete(e.packageDocs, pkg)
	}
	stable := map[*export]bool{}
	var promise func(*export)
	promise = func(x *export) {
		if stable[x] || e.saysUnstable(x) {
			return
		}
		stable[x] = true
		for _, part := range e.parts(x) {
			promise(part)
		}
	}
	for _, pattern := range patterns {
		found := e.find(pattern)
		if len(found) == 0 {
			problems = append(problems, pattern+" is in the manual's table, but is not exported")
		}
		for _, x := range found {
			if e.saysUnstable(x) && !strings.HasSuffix(pattern, "*") {
				problems = append(problems, x.id()+" is in the manual's table, but says that it is "+unstable)
			}
			promise(x)
		}
	}
	// A package is worth exporting if it has a stable name, or one that another module uses.
	worthExporting := map[string]bool{}
	for _, x := range e.all {
		worthExporting[x.pkg] = worthExporting[x.pkg] || stable[x] || e.importedByAnotherModule(x.pkg)
		switch {
		case stable[x]:
		case !e.needed(x):
			problems = append(problems, x.id()+" is used only in its own package; unexport it")
		case !e.saysUnstable(x):
			problems = append(problems, x.id()+" is not stable; have its comment say that it is "+unstable)
		}
	}
	for _, pkg := range slices.Sorted(maps.Keys(worthExporting)) {
		if !worthExporting[pkg] {
			problems = append(problems, pkg+" is used only in its own module; move it under internal/")
		}
	}
	return problems
}

// stableNames returns the names in the manual's table, each as PACKAGE.NAME. A name may end in "*".
func stableNames(manual string) (names []string) {
	_, section, _ := strings.Cut(manual, "| Package | Stable names |")
	table, _, _ := strings.Cut(section, "\n\n")
	code := regexp.MustCompile("`([^`]+)`")
	for row := range strings.Lines(table) {
		packages, rest, _ := strings.Cut(row, " | ")
		for _, pkg := range code.FindAllStringSubmatch(packages, -1) {
			for _, name := range code.FindAllStringSubmatch(rest, -1) {
				names = append(names, pkg[1]+"."+name[1])
			}
		}
	}
	return names
}

func TestTheCheckOfTheAPIFindsEachFault(t *testing.T) {
	tree := goFiles(map[string]string{
		"core/a/a.go": `package a
func Open() *Host
type Host struct{ Limit Limit }
type Limit int
const None Limit = 0
func (Host) String() string
func (Host) Unmarked()
// Shared is for kcode's own modules.
func Shared()
// Unused is for kcode's own modules.
func Unused()
// Listed is for kcode's own modules.
func Listed()`,
		"core/b/b.go":          "// Package b is for kcode's own modules.\npackage b\nfunc Local()",
		"core/internal/c/c.go": `package c; import "` + prefix + `core/b"; func Free() { b.Local() }`,
		"tools/main.go":        `package main; import "` + prefix + `core/a"; func main() { a.Shared(); a.Listed(); a.Open().Unmarked() }`,
	})
	got := checkAPI(readExports(t, tree), "| Package | Stable names |\n| `core/a` | `Open`, `Listed`, `Gone` |\n")
	want := []string{"core/a.Listed is in", "core/a.Gone is in", "core/a.Host.Unmarked is not stable", "core/a.Unused is used only", "core/b is used only"}
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q, want problems that start with %q", got, want)
	}
}
