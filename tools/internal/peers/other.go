//go:build !linux

package main

import "log"

func main() {
	log.Fatal("peers: it reads /proc and needs a network namespace, so it runs on Linux only")
}
