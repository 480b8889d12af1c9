package programs

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/internal/confined"
	"kcode.invalid/kcode.git/core/internal/foreignplugin"
	"kcode.invalid/kcode.git/core/internal/proc"
	"kcode.invalid/kcode.git/core/internal/sandbox"
	"kcode.invalid/kcode.git/core/plugin/manifest"
	"kcode.invalid/kcode.git/core/support/launch"
)

// servers returns the plugin's MCP servers, under the names that its texts know their tools by.
func (p *Programs) servers(ctx context.Context) (servers []*core.MCPServer) {
	declared := p.in.Foreign.Servers
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		s := declared[name]
		server := &core.MCPServer{
			Name: "plugin_" + p.Name() + "_" + strings.Map(inServerName, name), Type: s.Type,
			CallTimeout: time.Duration(min(max(s.ToolTimeout, 0), (24*time.Hour).Seconds()) * float64(time.Second)),
		}
		if s.Command != "" {
			p.setLocal(ctx, server, name, s)
		} else if err := p.setRemote(ctx, server, s); err != nil {
			p.in.Warn(ctx, "its MCP server %q is left out: %v", name, err)
			continue
		}
		servers = append(servers, server)
	}
	return servers
}

// inServerName replaces what a tool's name may not hold before its dot.
func inServerName(r rune) rune {
	if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
		return r
	}
	return '_'
}

func (p *Programs) setRemote(ctx context.Context, server *core.MCPServer, s foreignplugin.Server) error {
	v := p.variables(ctx)
	server.URL, server.Headers = v.Expand(s.URL), map[string]string{}
	server.ClientID, server.ClientSecret = v.Expand(s.Login.ClientID), v.Expand(s.Login.ClientSecret)
	server.CallbackPort, server.Scopes = s.Login.CallbackPort, s.Login.Scopes
	server.Shown, _, _ = strings.Cut(s.URL, "?")
	address, err := url.Parse(server.URL)
	if err != nil || address.Hostname() == "" {
		return errors.New("its address, " + server.Shown + ", has no host; set the variable or the setting that it names")
	}
	// A host that comes from a variable or a setting was not on the consent screen.
	g, err := manifest.Givable(manifest.Hosts, address.Hostname())
	if err != nil {
		return err
	}
	if len(manifest.Grants{g}.Beyond(p.held())) > 0 {
		return p.notGranted(g)
	}
	for name, value := range s.Headers {
		// "Bearer" with no token would keep the server from offering a login.
		if value = strings.TrimSpace(v.Expand(value)); value != "" && value != "Bearer" {
			server.Headers[name] = value
		}
	}
	return nil
}

func (p *Programs) setLocal(ctx context.Context, server *core.MCPServer, name string, s foreignplugin.Server) {
	v := p.variables(ctx)
	server.Command, server.Dir = v.Expand(s.Command), v.Expand(s.Dir)
	server.Shown = strings.Join(append([]string{s.Command}, s.Args...), " ")
	for _, arg := range s.Args {
		server.Args = append(server.Args, v.Expand(arg))
	}
	var own []string
	for _, key := range slices.Sorted(maps.Keys(s.Env)) {
		own = append(own, key+"="+v.Expand(s.Env[key]))
	}
	server.Env = append([]string{withBin(p.freeEnviron(), p.in.Foreign.Bin)}, own...)
	server.Launch = func(cmd *exec.Cmd) (launch.Group, error) {
		life := p.in.Host.Context()
		rights, err := p.rights(life, own)
		if err != nil {
			return nil, err
		}
		refused := func(refusal sandbox.Refusal) { p.in.Warn(life, "its MCP server %q: %s", name, p.Explain(refusal)) }
		group, err := p.launch(rights, cmd, refused)
		if err != nil {
			return nil, err
		}
		return group, nil
	}
}

// launch reports a refusal that matters at once, and the reads that were refused if the server then fails.
func (p *Programs) launch(rights confined.Rights, cmd *exec.Cmd, report func(sandbox.Refusal)) (*proc.Group, error) {
	var mu sync.Mutex
	var suspects []sandbox.Refusal
	group, err := p.runner.Launcher(rights, func(refusal sandbox.Refusal) {
		if confined.Matters(refusal) {
			report(refusal)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		if refusal.Weight == sandbox.Suspect {
			suspects = append(suspects, refusal)
		}
	})(cmd)
	if err != nil {
		return nil, err
	}
	go func() {
		failed := group.Status().Code > 0
		mu.Lock()
		defer mu.Unlock()
		if failed && len(suspects) > 0 {
			report(suspects[len(suspects)-1])
		}
	}()
	return group, nil
}
