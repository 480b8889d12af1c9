package project_test

import (
	"path/filepath"
	"strings"
	"testing"

	"kcode.invalid/kcode.git/core/project"
)

func TestTheHomeCanBeMoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	t.Setenv(project.HomeVariable, "~/state")
	if p, err := project.Find(dir, ""); err != nil || p.Home != filepath.Join(p.UserHome, "state") {
		t.Errorf("got %+v, %v; want the home in ~/state", p, err)
	}
	if p, err := project.Find(dir, dir); err != nil || filepath.Base(p.Home) != ".kcode" {
		t.Errorf("with a home that was given, got %+v, %v", p, err)
	}
	t.Setenv(project.HomeVariable, "state")
	if _, err := project.Find(dir, ""); err == nil || !strings.Contains(err.Error(), "absolute") {
		t.Errorf("a relative path gave %v", err)
	}
}
