//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// figure is a row of the table. Less is better in each.
type figure string

const (
	versionTime    figure = "`--version`, ms"
	promptTime     figure = "One prompt, ms"
	requestSize    figure = "First request, KB"
	commandsTime   figure = "50 commands with no agent, ms"
	roundsTime     figure = "50 rounds, ms"
	confinedTime   figure = "50 confined rounds, ms"
	roundsMemory   figure = "Peak memory in 50 rounds, MB"
	firstFrameTime figure = "First frame, ms"
	idleMemory     figure = "Memory when idle, MB"
)

var figures = []figure{
	versionTime, promptTime, requestSize, commandsTime, roundsTime, confinedTime, roundsMemory, firstFrameTime, idleMemory,
}

var measures = []func(*agent) error{(*agent).version, (*agent).prompt, (*agent).rounds, (*agent).memory, (*agent).terminalInterface}

const (
	roundCount = 50
	// runTimeout ends an agent that hangs.
	runTimeout   = 3 * time.Minute
	samplePeriod = 5 * time.Millisecond
)

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

func (a *agent) version() error {
	start := time.Now()
	err := a.command(a.binary, "--version").Run()
	a.record(versionTime, millisecondsSince(start))
	return err
}

func (a *agent) prompt() error {
	took, err := a.ask(a.headless, 0, nil)
	a.record(promptTime, took)
	a.record(requestSize, float64(a.model.firstRequestSize())/1000)
	return err
}

func (a *agent) rounds() error {
	if a.name == "kcode" {
		start := time.Now()
		for round := range roundCount {
			if _, err := a.command("bash", "-c", roundCommand(round)).Output(); err != nil {
				return err
			}
		}
		a.record(commandsTime, millisecondsSince(start))
	}
	took, err := a.ask(a.headless, roundCount, nil)
	a.record(roundsTime, took)
	if err != nil || a.confined == nil {
		return err
	}
	took, err = a.ask(a.confined, roundCount, nil)
	a.record(confinedTime, took)
	return err
}

// memory has a run of its own, since sampling takes time.
func (a *agent) memory() error {
	peak := 0.0
	_, err := a.ask(a.headless, roundCount, func(pid int) { peak = max(peak, residentMB(pid)) })
	a.record(roundsMemory, peak)
	return err
}

// ask times one headless prompt, and fails unless each round's command ran. sample, if set, is called
// over and over while it runs.
func (a *agent) ask(flags []string, rounds int, sample func(pid int)) (milliseconds float64, err error) {
	a.model.expect(rounds)
	cmd := a.command(a.binary, append(slices.Clone(flags), "Say hello.")...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.WaitDelay = time.Second
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	defer time.AfterFunc(runTimeout, func() { _ = cmd.Process.Kill() }).Stop()
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for sample != nil && len(exited) == 0 {
		sample(cmd.Process.Pid)
		time.Sleep(samplePeriod)
	}
	err = <-exited
	milliseconds = millisecondsSince(start)
	if err != nil {
		return 0, fmt.Errorf("%w: %s", err, &stderr)
	}
	if !strings.Contains(stdout.String(), finalReply) {
		return 0, fmt.Errorf("it did not print the final reply, but: %s%s", &stdout, &stderr)
	}
	return milliseconds, nil
}

// terminalInterface starts the agent in tmux, which answers its questions as a real terminal would, and
// waits for the model's name to show.
func (a *agent) terminalInterface() error {
	tmux := func(args ...string) string {
		out, _ := a.command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", filepath.Join(a.root, "tmux")}, args...)...).Output()
		return string(out) // a failure shows as a missing process or frame
	}
	tmux("new-session", "-d", "-x", "110", "-y", "40", "cat") // so that the server's own start is not timed
	defer func() {
		tmux("kill-server")
		time.Sleep(time.Second) // for the agent to exit, before the next one is timed
	}()
	start := time.Now()
	window := []string{"new-window", "-P", "-F", "#{pane_pid}", "-c", a.project, "env", a.binary}
	pid, err := strconv.Atoi(strings.TrimSpace(tmux(append(window, a.terminal...)...)))
	if err != nil {
		return fmt.Errorf("tmux did not start it: %w", err)
	}
	for modelName := regexp.MustCompile(`\bm1\b`); !modelName.MatchString(tmux("capture-pane", "-p")); {
		if time.Since(start) > runTimeout {
			return fmt.Errorf("the model's name never showed:\n%s", tmux("capture-pane", "-p"))
		}
		time.Sleep(samplePeriod)
	}
	a.record(firstFrameTime, millisecondsSince(start))
	time.Sleep(3 * time.Second)
	a.record(idleMemory, residentMB(pid))
	return nil
}

// residentMB sums the resident memory of a process and its descendants.
func residentMB(pid int) float64 {
	folder := "/proc/" + strconv.Itoa(pid)
	stat, _ := os.ReadFile(folder + "/stat") // it may have ended
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	const flagsField, pagesField, notYetExeced = 6, 21, 0x40
	if len(fields) <= pagesField {
		return 0
	}
	// Between fork and exec, a child shows its parent's pages as its own.
	if flags, _ := strconv.Atoi(fields[flagsField]); flags&notYetExeced != 0 {
		return 0
	}
	pages, _ := strconv.Atoi(fields[pagesField])
	sum := float64(pages*os.Getpagesize()) / (1 << 20)
	lists, _ := filepath.Glob(folder + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			id, _ := strconv.Atoi(child)
			sum += residentMB(id)
		}
	}
	return sum
}
