package core

import (
	"context"
	"fmt"
	"strings"
	"time"

	"kcode.invalid/kcode.git/core/event"
	"kcode.invalid/kcode.git/core/internal/builtin/shell"
	"kcode.invalid/kcode.git/core/permission"
	"kcode.invalid/kcode.git/core/support/plain"
	"kcode.invalid/kcode.git/core/tool"
)

func jobsCommand(commands *shell.Set) Command {
	run := func(_ context.Context, _ *Session, args string) (Output, error) {
		if id, stop := strings.CutPrefix(args, "stop "); stop {
			if err := commands.StopJob(strings.TrimSpace(id)); err != nil {
				return Output{}, err
			}
			return Output{Text: "Stopped."}, nil
		}
		if args != "" {
			return Output{}, fmt.Errorf("/jobs takes nothing, or stop and a job's ID, not %q", args)
		}
		rows := [][]string{{"Job", "State", "Command"}}
		for _, job := range commands.Jobs() {
			state := fmt.Sprintf("exited %d", job.ExitCode)
			if job.Running {
				state = "running for " + time.Since(job.Started).Round(time.Second).String()
			}
			rows = append(rows, []string{job.ID, state, plain.Code(plain.Clip(job.Command, 100))})
		}
		if len(rows) == 1 {
			return Output{Text: "No commands are running in the background."}, nil
		}
		return Output{Text: plain.Table(rows...) + "\n`/jobs stop ID` ends one."}, nil
	}
	return Command{Name: "jobs", Hint: "[stop ID]", Description: "List or stop background commands", Instant: true, Run: run}
}

// shellJobs implements [Jobs].
type shellJobs struct{ commands *shell.Set }

func (j shellJobs) List() (jobs []Job) {
	for _, job := range j.commands.Jobs() {
		jobs = append(jobs, Job{
			ID: job.ID, Command: job.Command, Session: job.Session, Started: job.Started, Running: job.Running, ExitCode: job.ExitCode,
		})
	}
	return jobs
}

func (j shellJobs) Output(id string) string        { return j.commands.JobOutput(id) }
func (j shellJobs) Stop(id string) error           { return j.commands.StopJob(id) }
func (j shellJobs) Background(session string) bool { return j.commands.Background(session) }

// announceJob raises the event of a job's start or end, in its session if that is still open.
func (h *Host) announceJob(job shell.Job) {
	ctx := context.Background()
	if s := h.LiveSession(job.Session); s != nil {
		ctx = s.Context(ctx)
	}
	if job.Running {
		h.Emit(ctx, event.JobStartedData{ID: job.ID, Command: job.Command})
	} else {
		h.Emit(ctx, event.JobFinishedData{ID: job.ID, Command: job.Command, ExitCode: job.ExitCode})
	}
}

// forbidsCommand says why a deny rule forbids running text as a command, or returns "".
func (h *Host) forbidsCommand(ctx context.Context, call tool.Call, text string) string {
	call.Name = "bash"
	decision := h.Permissions(ctx).For(call).Effect(permission.Bypass, tool.Effect{Kind: tool.Exec, Target: text})
	if decision.Outcome != permission.Deny {
		return ""
	}
	return decision.Reason
}

// runningJobs returns a line for each of the session's jobs that began after since and still runs.
func (s *Session) runningJobs(since time.Time) (lines []string) {
	for _, m := range s.host.catalog.Load().mounts {
		if m.Display.Jobs == nil {
			continue
		}
		for _, job := range m.Display.Jobs.List() {
			if job.Running && job.Session == s.id && job.Started.After(since) {
				lines = append(lines, job.ID+": "+plain.Clip(job.Command, 200))
			}
		}
	}
	return lines
}
