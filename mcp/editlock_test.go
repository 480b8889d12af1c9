package mcp_test

import (
	"strconv"
	"sync"
	"testing"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/mcp"
)

func TestServersAddedAtOnceAreAllKept(t *testing.T) {
	p, err := project.Find(t.TempDir(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	file, _ := mcp.ConfigFiles(p)
	const count = 16
	var adding sync.WaitGroup
	for i := range count {
		adding.Go(func() {
			err := mcp.EditConfig(p, file, func() error { return mcp.AddServer(file, mcp.Server{Name: strconv.Itoa(i), Command: "x"}) })
			if err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	if servers, _, err := mcp.ReadConfig(file, nil); len(servers) != count {
		t.Errorf("%d of %d servers are left: %v", len(servers), count, err)
	}
}
