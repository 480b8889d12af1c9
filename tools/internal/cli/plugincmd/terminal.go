package plugincmd

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"kcode.invalid/kcode.git/registry"
	"kcode.invalid/kcode.git/tools/internal/cli/command"
)

// review shows the consent screen, and asks if it must and can.
func (g group) review(ctx context.Context, p *registry.Proposal, f *registryFlags) (bool, error) {
	// The changes are a result, unless stdout is for JSON or a person is about to be asked.
	out, asking := g.Stdout, p.NeedsConsent && !f.yes && !f.dryRun
	if f.asJSON || asking {
		out = g.Stderr
	}
	fmt.Fprintln(out, p)
	if f.diff {
		fmt.Fprintln(out, p.Diff())
	}
	switch {
	case !asking:
		return !f.dryRun, nil
	case !command.IsTerminal(g.Stdin) || !command.IsTerminal(g.Stderr):
		return false, fmt.Errorf("plugin %q needs your consent to its grants (%s), and there is no terminal to ask on; "+
			"add --yes to give it", p.Name, p.NewGrants)
	}
	answer, err := g.ReadLine(ctx, p.Question()+" [y/N] ")
	answer = strings.ToLower(answer)
	return answer == "y" || answer == "yes", err
}

// progressLine shows the sum of the transfers under way on one line of a terminal.
type progressLine struct {
	out io.Writer

	mu        sync.Mutex
	transfers map[string][2]int64
	drawn     time.Time
}

func (l *progressLine) show(repository string, done, total int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.transfers == nil {
		l.transfers = map[string][2]int64{}
	}
	l.transfers[repository] = [2]int64{done, total}
	if done < total && time.Since(l.drawn) < 100*time.Millisecond {
		return
	}
	done, total, l.drawn = 0, 0, time.Now()
	for _, t := range l.transfers {
		done, total = done+t[0], total+t[1]
	}
	const width = 24
	bar := strings.Repeat("=", int(width*done/max(total, 1)))
	fmt.Fprintf(l.out, "\r\x1b[K[%-*s] %.1f of %.1f MB", width, bar, float64(done)/(1<<20), float64(total)/(1<<20))
}

func (l *progressLine) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.drawn.IsZero() {
		fmt.Fprint(l.out, "\r\x1b[K")
		l.drawn = time.Time{}
	}
}
