//go:build !linux

package policy

import "time"

func birthOf(string) (made time.Time, known bool) { return made, false }

func isSealed(string) bool { return false }
