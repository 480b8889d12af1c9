//go:build linux

// Command peers measures kcode and other coding agents on the same work, and prints a Markdown table.
// scripts/peers.sh installs the others and runs it.
//
//	peers [-runs N] kcode=PATH [codex=PATH] [claude=PATH] [pi=PATH]
//
// Each agent has an empty home and project of its own, and talks to a scripted model on loopback, so the
// times are the agent's own share of a turn. The agents take turns, so that a slow minute of the machine
// costs them all alike. Each figure is the median of the runs that follow one for warming up.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 9, "how many runs each median is taken over")
	flag.Parse()
	if err := compare(flag.Args(), *runs); err != nil {
		log.Fatal("peers: ", err)
	}
}

func compare(arguments []string, runs int) error {
	if runs < 1 || len(arguments) == 0 || !strings.HasPrefix(arguments[0], "kcode=") {
		return errors.New("usage: peers [-runs N] kcode=PATH [codex=PATH] [claude=PATH] [pi=PATH]")
	}
	if interfaces, err := net.Interfaces(); len(arguments) > 1 && (err != nil || len(interfaces) != 1) {
		return errors.New("other agents run only where loopback is the one network; use scripts/peers.sh")
	}
	scratch, err := os.MkdirTemp("", "peers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var agents []*agent
	for _, argument := range arguments {
		name, binary, _ := strings.Cut(argument, "=")
		a, err := newAgent(name, binary, filepath.Join(scratch, name))
		if err != nil {
			return err
		}
		defer a.model.Close()
		agents = append(agents, a)
	}
	for run := range runs + 1 {
		for _, measure := range measures {
			for _, a := range agents {
				if err := measure(a); err != nil {
					return fmt.Errorf("%s: %w", a.name, err)
				}
			}
		}
		if run == 0 {
			for _, a := range agents {
				clear(a.samples)
			}
		}
	}
	printTable(os.Stdout, agents)
	return nil
}

// printTable has a row for each figure, and compares the first agent with the best of the others.
func printTable(out io.Writer, agents []*agent) {
	fmt.Fprint(out, "| |")
	for _, a := range agents {
		fmt.Fprintf(out, " %s |", a.name)
	}
	fmt.Fprintf(out, " Times better |\n| --- |%s\n", strings.Repeat(" --: |", len(agents)+1))
	for _, f := range figures {
		fmt.Fprintf(out, "| %s |", f)
		var others []float64
		for i, a := range agents {
			if len(a.samples[f]) == 0 {
				fmt.Fprint(out, " |")
				continue
			}
			fmt.Fprintf(out, " %.1f |", median(a.samples[f]))
			if i > 0 {
				others = append(others, median(a.samples[f]))
			}
		}
		if own := agents[0].samples[f]; len(own) > 0 && len(others) > 0 {
			fmt.Fprintf(out, " %.1f", slices.Min(others)/median(own))
		}
		fmt.Fprintln(out, " |")
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
