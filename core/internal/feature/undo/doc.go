// Package undo records what the agent does to files, and takes it back together with the conversation.
//
// # Recording
//
// A session that is no subagent has a recorder, which its subagents share. It learns of a change in one of two ways:
//
//   - File tools and confined commands announce each change before they make it. The recorder copies the file
//     then, and notes the outcome when the call ends (announce.go). That is exact, and needs no look at the project.
//   - An unconfined command, or a tool that declares no effects, announces nothing. The recorder takes a snapshot
//     before the call and compares after it (compare.go). What somebody else changes in that time cannot be told apart.
//
// Either way the change goes into the turn's journal, in the session's own folder, with a copy of what it
// replaced. An entry in the session's log names the journal, and so ties it to its place in the conversation.
//
// # Taking back
//
// /undo, /rewind, /redo and /recover are each a transaction (transaction.go). It writes its steps and a copy of all
// that they replace to a journal of its own, logs that it has begun, takes the steps, moves the conversation, and
// logs that it has ended. Nothing in the project changes before the first entry. A transaction with no second
// entry is finished by the next of those commands.
//
// # Locks
//
// A session's turn lock comes first, then recorder.mu, then Service.mu. Nothing is called while Service.mu is held.
package undo
