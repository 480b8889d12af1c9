package sandbox

import "sync"

// Status says whether programs can be confined here.
type Status struct {
	Available bool `json:"available"`
	// Reason says why not, as a clause. Fix, if there is one, says what the user can do.
	Reason string `json:"reason,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Landlock is the version of the kernel's interface, or 0.
	Landlock int `json:"landlock,omitempty"`
	// Limits are what an available sandbox does less well on this system.
	Limits []string `json:"limits,omitempty"`
}

var probed = sync.OnceValue(probe)

// Probe finds out, once, by running a program confined.
func Probe() Status {
	if status := Expect(); !status.Available {
		return status
	}
	return probed()
}
