package openapi_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/core/tool"
	"kcode.invalid/kcode.git/mcp/openapi"
)

func TestCallsAreJudgedLikeAnMCPServers(t *testing.T) {
	s := serve(t, nil)
	table := func(name string) string {
		return fmt.Sprintf("[openapi.%s]\nspec = %q\nbase_url = %q\n", name, specFile(t, named), s.URL)
	}
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(p.Home, "config.toml"),
		"mcp.trust_read_only = ['known']\npermissions.deny = ['known.issues/*']\n"+table("known")+table("strange")+table("banned"))
	write(t, filepath.Join(p.Home, "policy.toml"), "mcp.allow = ['known', 'strange', 'theirs']")
	write(t, filepath.Join(p.Root, ".kcode", "config.toml"), table("theirs"))
	cfg, _, err := config.Load(p, nil)
	if err != nil {
		t.Fatal(err)
	}
	host, err := core.Open(t.Context(), &core.Options{Project: p, Config: cfg, Environ: []string{}})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	attached := openapi.Attach(host)
	for name, want := range map[string]string{
		"known.list": "{}", "known.list_post_a": "denied", "known.issues/list-all": "denied", "strange.list": "denied",
		"banned.list": "unknown tool", "theirs.list": "unknown tool",
	} {
		contains(t, name+": "+host.Call(t.Context(), tool.Call{Name: name, Caller: tool.ByModel}).Text, want)
	}
	contains(t, attached.APIs()[0].Err, `API "banned", which is judged like an MCP server, is refused`, "policy.toml")
}
