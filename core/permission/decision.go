package permission

// Outcome is what is to happen to a call. It is for kcode's own modules, and may change in any release.
type Outcome string

// The outcomes.
const (
	Allow Outcome = "allow"
	Ask   Outcome = "ask"
	Deny  Outcome = "deny"
)

// Decision is the verdict on a call, or on one effect. It is for kcode's own modules, and may change in any release.
type Decision struct {
	Outcome Outcome
	// ByRule says that a rule decided, and not the mode. Neither a freer mode nor a sandbox would change
	// such a decision.
	ByRule bool
	// Sensitive says that the question is about a secret or a protected file, which its path may not show.
	Sensitive bool
	// Reason says why the call is not simply allowed, as a clause for the user and the model.
	Reason string
	// Subject is the command, path, URL or word of the effect that decided. A path inside the project is
	// relative to its root. It is empty for a call that declares no effects.
	Subject string
	// Rules, when Outcome is Ask, are narrow rules that together would allow the call. It is empty
	// when there are none, as for a command that redirects into a file.
	Rules []string
}
