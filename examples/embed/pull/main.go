// Command pull installs a plugin bundle under DIR/.kcode/plugins, but only if the given key signed it.
//
//	pull REF KEY.pub DIR
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"kcode.invalid/kcode.git/core/project"
	"kcode.invalid/kcode.git/registry"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: pull REF KEY.pub DIR")
	}
	if err := pull(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func pull(ctx context.Context, ref, keyFile, dir string) error {
	p, err := project.Find(dir, dir)
	if err != nil {
		return err
	}
	client := registry.New(p, &registry.Options{Review: func(_ context.Context, proposal *registry.Proposal) (bool, error) {
		fmt.Println(proposal) // what it may do; a person could be asked here
		return true, nil
	}})
	verified, err := client.Inspect(ctx, ref, keyFile)
	if err != nil {
		return err
	}
	// By its digest, since a tag could have moved after the check.
	result, err := client.Install(ctx, verified.Source+"@"+verified.Digest, registry.User)
	if err == nil {
		fmt.Println(result)
	}
	return err
}
