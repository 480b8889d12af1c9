package codemode

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kcode.invalid/kcode.git/core/config"
)

// Limits bound each run. A zero field has the default that its comment gives.
type Limits struct {
	SourceBytes      int // the script: 128 KiB
	FinalResultBytes int // its returned value, as JSON: 256 KiB
	ComputeTimeMs    int // its own work, without the waits for tools: 5,000
	WallTimeMs       int // the whole run: 120,000
	ToolCallTimeMs   int // one call: 60,000
	MemoryBytes      int // all that the script holds: 64 MiB

	MaxToolCalls           int // 32
	MaxConcurrentToolCalls int // further calls queue: 8
	ToolResultBytes        int // one call's result, as JSON: 2 MiB
	TotalBridgeBytes       int // all inputs and results, as JSON: 8 MiB

	LogEntries int // 100
	LogBytes   int // all entries, of which one may take a quarter: 64 KiB
}

// maxMessageBytes is the most that is sure to fit in one message to or from a worker.
const maxMessageBytes = 32 << 20

type limit struct {
	name           string
	value          *int
	standard, most int
}

func (l *Limits) table() []limit {
	const day = 24 * 60 * 60 * 1000
	return []limit{
		{"sourceBytes", &l.SourceBytes, 128 << 10, maxMessageBytes},
		{"finalResultBytes", &l.FinalResultBytes, 256 << 10, maxMessageBytes},
		{"computeTimeMs", &l.ComputeTimeMs, 5_000, day},
		{"wallTimeMs", &l.WallTimeMs, 120_000, day},
		{"toolCallTimeMs", &l.ToolCallTimeMs, 60_000, day},
		{"memoryBytes", &l.MemoryBytes, 64 << 20, 2<<30 - 1},
		{"maxToolCalls", &l.MaxToolCalls, 32, 1_000_000},
		{"maxConcurrentToolCalls", &l.MaxConcurrentToolCalls, 8, 1024},
		{"toolResultBytes", &l.ToolResultBytes, 2 << 20, maxMessageBytes},
		{"totalBridgeBytes", &l.TotalBridgeBytes, 8 << 20, 2<<30 - 1},
		{"logEntries", &l.LogEntries, 100, 1_000_000},
		{"logBytes", &l.LogBytes, 64 << 10, maxMessageBytes},
	}
}

// Set reads a setting such as "computeTimeMs=500". Letter case, "_" and "-" in the name do not matter.
// It is for kcode's own modules, and may change in any release.
func (l *Limits) Set(setting string) error {
	name, text, _ := strings.Cut(setting, "=")
	var names []string
	for _, known := range l.table() {
		names = append(names, known.name)
		if !strings.EqualFold(strings.NewReplacer("_", "", "-", "", " ", "").Replace(name), known.name) {
			continue
		}
		value, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || value < 1 || value > known.most {
			return known.refuse(strconv.Quote(text))
		}
		*known.value = value
		return nil
	}
	return fmt.Errorf("there is no limit named %q; the limits are %s", name, strings.Join(names, ", "))
}

// configure takes the limits under [codemode.limits] in the settings, and returns the mistakes there.
func (l *Limits) configure(cfg *config.Config) (problems []error) {
	for _, name := range slices.Sorted(maps.Keys(cfg.CodeMode.Limits)) {
		if err := l.Set(fmt.Sprintf("%s=%d", name, cfg.CodeMode.Limits[name])); err != nil {
			problems = append(problems, fmt.Errorf("[codemode.limits]: %w", err))
		}
	}
	return problems
}

// CheckConfig returns the mistakes under [codemode.limits] in the settings.
// It is for kcode's own modules, and may change in any release.
func CheckConfig(cfg *config.Config) []error { return new(Limits).configure(cfg) }

func (l limit) refuse(value any) error {
	return fmt.Errorf("the limit %s must be a whole number from 1 to %d, not %v", l.name, l.most, value)
}

func (l Limits) withDefaults() (Limits, error) {
	for _, known := range l.table() {
		if *known.value == 0 {
			*known.value = known.standard
		}
		if *known.value < 0 || *known.value > known.most {
			return l, known.refuse(*known.value)
		}
	}
	return l, nil
}
