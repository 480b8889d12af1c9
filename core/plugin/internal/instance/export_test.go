package instance

const (
	MaxChain    = maxChain
	MaxQueued   = maxQueued
	MaxOverruns = maxOverruns
)
