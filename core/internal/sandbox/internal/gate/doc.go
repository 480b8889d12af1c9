//go:build linux && (amd64 || arm64)

// Package gate enforces a policy on a command, on Linux.
//
// Landlock is the wall: a command itself can change nothing but a few free folders, and connect to nothing.
// Seccomp's user notification is the gate in it: each call that opens or changes a file, or makes a connection,
// stops until the gate has answered.
//
// One rule keeps that safe. The arguments of a call lie in the command's memory, and its path leads through
// folders that the command may change, so either can be swapped after the gate has looked. The gate therefore
// copies the arguments once, pins the file with an O_PATH descriptor, judges where that really is, and acts
// on the descriptor itself. It lets the kernel carry on with a call only where Landlock would refuse
// whatever a swap could turn it into. A rename cannot go by descriptor, so one out of a free folder is
// checked afterwards, and taken back if it has moved another file.
//
// The one command whose reading does not pass the gate is a [Search].
//
// A handler never waits. When it needs a permission it returns a [pause]; once that is over, the handler
// runs again from the start, so that nothing which it saw before the wait is relied on.
//
// Locks: [Shared.changing] is taken before [Shared.mu] and before [Gate.mu], and none is held across a pause.
package gate
