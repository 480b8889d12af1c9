// Package core is the agent: a [Host] for one project, and its sessions.
//
// Everything else plugs in from outside. An [Extension] adds tools, commands and [Hooks]; a [UI]
// answers questions; and whoever wants to know what happens listens with [Host.Listen].
//
// # Words
//
// A session is one conversation. A turn is the work between a prompt and the reply that ends it, and is
// made of rounds: one request to the model, and then the calls that its reply makes. A caller is whoever
// makes a call: the model, the user, a plugin or a script.
//
// # Where to read
//
//   - A prompt: submit.go, then turn.go for what surrounds the rounds, and loop.go for the rounds.
//   - A tool call: dispatch.go, the one path of every call, then permit.go and approval.go.
//   - An extension: catalog.go mounts it, and runhooks.go runs its hooks.
//   - Storage: session.go, over internal/logstore.
//
// # What a context carries
//
// Work that belongs to a session carries it in its context, with the turn and the call that it is a part
// of. That is how a call which a plugin or a script makes is judged as a part of the one that caused it.
// See context.go for what is inherited, and where that ends.
//
// # Lock order
//
// Locks are taken in this order, and none is held while an earlier one is awaited:
//
//  1. Host.opening, while a session is looked for and opened.
//  2. Session.turnLock, for a whole turn. A subagent's is taken under its parent's.
//  3. Session.lastEvent, or Host.turnGate.
//  4. Session.mu, or Host.mu. They are held briefly, never two at once, and never while a hook runs or an
//     event is raised. So a hook or a listener may call any method that does not wait for a turn.
//
// # What is stable
//
// [Open] is stable, with the methods Call, Close, Listen, Mount and NewSession of [Host], [Session.Prompt], and the types
// and errors that those need. Every other name says in its comment that it may change. docs/embedding.md has the promise.
package core
