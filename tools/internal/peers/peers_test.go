//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestAnAgentThatSkipsACommandGetsNoFinalReply(t *testing.T) {
	m := &modelServer{shellTool: "bash", shellArgs: `{"command":%q}`}
	const tools = `"name":"bash"`
	for sent, want := range map[string]string{"round-1-ran": finalReply, roundCommand(0): "The command of round 1 did not run."} {
		m.expect(1)
		if first := m.next([]byte(tools)); first.args != `{"command":"echo round-$((0 + 1))-ran"}` {
			t.Fatalf("the first answer is %+v, want a call", first)
		}
		if got := m.next([]byte(tools + sent)).text; got != want {
			t.Errorf("after %q the model says %q, want %q", sent, got, want)
		}
	}
}

func TestTheTableComparesMediansWithTheBestPeer(t *testing.T) {
	var table strings.Builder
	printTable(&table, []*agent{
		{name: "kcode", samples: map[figure][]float64{promptTime: {90, 10, 20}, commandsTime: {7}}},
		{name: "slow", samples: map[figure][]float64{promptTime: {500}}},
		{name: "fast", samples: map[figure][]float64{promptTime: {40, 60}}},
	})
	for _, row := range []string{"| One prompt, ms | 20.0 | 500.0 | 50.0 | 2.5 |\n", "| 50 commands with no agent, ms | 7.0 | | | |\n"} {
		if !strings.Contains(table.String(), row) {
			t.Errorf("the row %q is not in:\n%s", row, &table)
		}
	}
}
