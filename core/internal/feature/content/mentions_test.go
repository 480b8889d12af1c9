package content_test

import (
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core/internal/feature/content"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/internal/hosttest"
	"kcode.invalid/kcode.git/core/permission"
)

func TestAForeignCommandAttachesOnlyWhatItsProgramsCouldRead(t *testing.T) {
	r := hosttest.New(t)
	r.Must(r.Session.SetMode(permission.Bypass))
	dir := filepath.Join(r.Home, "kit")
	r.Write(filepath.Join(dir, "guide.txt"), "its own guide")
	r.Write(filepath.Join(dir, "commands/go.md"), `See @notes:2-2 @"${CLAUDE_PLUGIN_ROOT}/guide.txt" @.env @.env:1-1 @~/diary @$1`)
	r.Write("notes", "first line\nsecond line\n")
	r.Write(".env", "TOKEN=made-up")
	r.Write(filepath.Join(r.Home, "diary"), "private words")
	r.Write(filepath.Join(r.Home, "chosen"), "named by the user")
	p, err := foreignplugin.Read(dir)
	r.Must(err)
	ext, _ := content.Load(content.Plugin{Name: "kit", Variables: foreignplugin.Variables{Root: dir}, Foreign: p})
	ext.Name = "plugin:kit"
	r.Mount(ext)
	r.Say("/go ~/chosen")
	r.Has(r.Sent(), "second line", "its own guide", "named by the user", "!first line", "!made-up", "!private words")
	r.Has(r.Warnings(), "@.env is not attached", "@~/diary is not attached")
}
