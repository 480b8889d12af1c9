package registry_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"kcode.invalid/kcode.git/core"
	"kcode.invalid/kcode.git/core/config"
	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry"
)

func check[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// Publish a plugin to a folder, install it, and load it in a host.
func Example() {
	ctx, dir := context.Background(), check(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	p := check(project.Find(dir, dir))
	client := registry.New(p, &registry.Options{Review: func(_ context.Context, p *registry.Proposal) (bool, error) {
		fmt.Println(p.Question(), "Grants:", p.Grants)
		return true, nil
	}})
	check(client.Publish(ctx, "testdata/greetings", "oci-layout:bundles/greetings", nil))
	fmt.Println(check(client.Install(ctx, "oci-layout:bundles/greetings", registry.User)))
	fmt.Println(check(client.Check(ctx)))

	host := check(core.Open(ctx, &core.Options{Project: p, Config: config.Defaults()}))
	defer host.Close()
	fmt.Println(registry.Attach(host, nil, nil).Plugins()[0].Summary())
	// Output:
	// Install greetings 1.0.0 for you, in every project? Grants: none
	// greetings 1.0.0: installed (user)
	// [greetings 1.0.0: passed (user)]
	// [commands: /greet]
}

func ExampleKeygen() {
	ctx, dir := context.Background(), check(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	private, public, err := registry.Keygen(filepath.Join(dir, "team"))
	client := registry.New(check(project.Find(check(dir, err), dir)), nil)
	published := check(client.Publish(ctx, "testdata/greetings", "", check(os.ReadFile(private))))
	found := check(client.Inspect(ctx, published.Source, public))
	fmt.Println(found.Versions, filepath.Base(found.Signers[0].KeyFile))
	// Output: [1.0.0] team.pub
}
