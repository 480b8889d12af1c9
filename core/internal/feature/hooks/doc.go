// Package hooks runs hooks in Claude Code's format: commands that read an event as JSON, and answer with
// an exit code and perhaps JSON. docs/hooks.md says what each event gives and takes.
//
// An [Engine] holds the hooks of one [Owner], which is a plugin or Claude Code's settings files, and
// turns them into [core.Hooks]. The owner says what their commands may do.
//
//	session.go, calls.go   raise the events, and act on the answers
//	run.go, answer.go      run an event's hooks, and add up what they say
//	transcript.go          writes the conversation as the hooks expect to read it
//	envfile.go             hands what SessionStart hooks export to confined commands
//	settings.go            is the owner for the settings files
//
// Engine.mu and state.mu are held briefly and never together. transcript.mu is held while its file is written.
package hooks
