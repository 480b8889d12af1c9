package mcp_test

import (
	"os/exec"
	"sync/atomic"
	"testing"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/support/launch"
)

func TestAnExtensionsServerComesAndGoesWithIt(t *testing.T) {
	h, program := openHost(t, ""), faked(t, "any", "plain")
	var launches atomic.Int32
	server := &core.MCPServer{Name: "plugin_kit_up", Command: program.Command, Args: program.Args, Launch: func(cmd *exec.Cmd) (launch.Group, error) {
		launches.Add(1)
		return launch.Start(cmd)
	}}
	for name, value := range program.Env {
		server.Env = append(server.Env, name+"="+value)
	}
	h.Mount(&core.Extension{Name: "plugin:kit", MCPServers: []*core.MCPServer{server}})
	check(t, h.Ready(t.Context()))
	contains(t, names(h.Tools()), "plugin_kit_up.")

	h.Mount(&core.Extension{Name: "plugin:other"})
	check(t, h.Ready(t.Context()))
	equal(t, launches.Load(), 1)

	h.Unmount("plugin:kit")
	check(t, h.Ready(t.Context()))
	equal(t, len(h.pool.Catalog().Sources), 0)
}
