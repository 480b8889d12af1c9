package shell

import (
	"regexp"
	"strings"
	"sync"
)

// This file is what a front end needs to watch commands, and to move one out of the way.

// maxTail is how much of a job's output is kept for a person to watch.
const maxTail = 64 << 10

// keepTail adds to the latest output. The caller holds the lock.
func (o *output) keepTail(p []byte) {
	o.tail = append(o.tail, p[max(len(p)-maxTail, 0):]...)
	if len(o.tail) > 2*maxTail {
		o.tail = o.tail[:copy(o.tail, o.tail[len(o.tail)-maxTail:])]
	}
}

// JobOutput returns the latest output of a job, or "" if there is no such job. It takes nothing from
// what the job tool has yet to read.
func (s *Set) JobOutput(id string) string {
	j, err := s.jobs.find(id)
	if err != nil {
		return ""
	}
	j.output.mu.Lock()
	defer j.output.mu.Unlock()
	return strings.ToValidUTF8(string(j.output.tail[max(len(j.output.tail)-maxTail, 0):]), "")
}

// Background makes a job of each command that a call of the session is waiting for, and reports whether there was one.
func (s *Set) Background(session string) (found bool) {
	s.jobs.mu.Lock()
	defer s.jobs.mu.Unlock()
	for _, j := range s.jobs.all {
		if j.id == "" && j.call.Session == session {
			found = true
			select {
			case j.toBackground <- struct{}{}:
			default:
			}
		}
	}
	return found
}

// announce reports a job's start now, and its end when that comes.
func (s *Set) announce(j *job) {
	report := s.options.OnJob
	if report == nil {
		report = func(Job) {}
	}
	started := j.describe()
	started.Running, started.ExitCode = true, 0
	report(started)
	s.announcing.Go(func() {
		defer j.closeInput()
		select {
		case <-j.group.Done():
			report(j.describe())
		case <-j.kept:
		}
	})
}

var jobAdvice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(job\d+)[.;] [Uu]se the job tool[^\n\]]*`) })

// withoutAdvice is a command's result for a person, who has none of the model's tools.
func withoutAdvice(result string) string {
	if result == "[no output]" {
		return ""
	}
	result = strings.Replace(result, " left out; use grep or fs_read on ", " left out; see ", 1)
	if !strings.Contains(result, "se the job tool") {
		return result
	}
	result = strings.Replace(result, "[the user moved it", "[moved", 1)
	return jobAdvice().ReplaceAllString(result, "$1")
}
