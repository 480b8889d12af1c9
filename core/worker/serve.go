package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind is one use of workers, such as running plugins.
type Kind struct {
	Name string
	// Prepare, if set, is called in each worker of this kind before it is confined, with the host's TZ
	// in its environment. It may read the files that an engine would otherwise load when it first needs them.
	Prepare func()
	// New is called once in each worker of this kind, after it is confined, and never in the host.
	New func() Handler
}

const (
	flagPrefix  = "--kcode-worker="
	methodHello = "worker.hello"
	methodLimit = "worker.limit"
	protocol    = "1"
	exitMemory  = 86
)

var kinds []Kind

// Main makes workers of these kinds available to [Start]. Call it once, at the top of main or
// TestMain. In a worker it serves the host and never returns; otherwise it returns at once.
func Main(all ...Kind) {
	kinds = all
	noteBuild()
	if len(os.Args) != 2 || !strings.HasPrefix(os.Args[1], flagPrefix) {
		return
	}
	kind, ok := findKind(strings.TrimPrefix(os.Args[1], flagPrefix))
	if !ok {
		fmt.Fprintf(os.Stderr, "this program does not know %s\n", os.Args[1])
		os.Exit(2)
	}
	serve(kind)
	os.Exit(0)
}

func findKind(name string) (Kind, bool) {
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == name })
	if i < 0 {
		return Kind{}, false
	}
	return kinds[i], true
}

// hello is the first call's body. Its reply names the guards.
type hello struct {
	Options
	Version string
	Zone    *string
}

func version() string { return protocol + " " + build }

// serve answers calls until the host closes the pipe.
func serve(kind Kind) {
	in, out := pipe()
	os.Stdout = os.Stderr // a stray print must not corrupt the pipe
	var handler Handler
	var memory *watchdog
	conn := newConn(out, func(ctx context.Context, method string, body []byte, host Func) ([]byte, error) {
		if method == methodLimit {
			memoryMB, err := strconv.ParseUint(string(body), 10, 32)
			debug.FreeOSMemory()
			memory.setLimit(memory.used() + memoryMB<<20)
			return nil, err
		}
		if handler != nil {
			defer memory.watch()()
			// A call can pass the limit and end between two looks, and the next call must not pay for that.
			defer memory.enforce()
			return handler(ctx, method, body, func(ctx context.Context, method string, body []byte) ([]byte, error) {
				defer memory.rest()()
				return host(ctx, method, body)
			})
		}
		var setup hello
		if err := json.Unmarshal(body, &setup); err != nil || setup.Version != version() {
			return nil, fmt.Errorf("%s was replaced by another version while it ran; restart it", os.Args[0])
		}
		memory = newWatchdog(uint64(setup.MemoryMB) << 20)
		guards, err := prepare(kind, setup)
		if err == nil {
			handler = kind.New()
		}
		return []byte(strings.Join(guards, " ")), err
	})
	_ = conn.read(bufio.NewReader(in)) // however the pipe ended, there is nobody left to tell
}

func prepare(kind Kind, setup hello) (guards []string, err error) {
	if setup.Zone != nil {
		_ = os.Setenv("TZ", *setup.Zone)
	}
	_ = time.Local.String() // reads the zone's file while that is still possible
	if kind.Prepare != nil {
		kind.Prepare()
	}
	os.Clearenv()
	return confine(setup.Options)
}
