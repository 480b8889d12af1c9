// Package seeded fixes the seed of the property tests that import it. RAPID_SEED=N tries another.
//
// It is for kcode's own modules, and may change in any release.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
}
