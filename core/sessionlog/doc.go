// Package sessionlog stores conversations.
//
// A session is one file of JSON lines, each an [Entry], which is only ever appended to. Entries form a
// tree: each names its parent, and the path from the header to the last line is the conversation. So going
// back to an earlier point, as undo does, adds a line and removes none.
//
//   - A [Store] is a project's folder of such files. It lists, finds, opens and deletes them.
//   - A [Log] is one open session. It has one writer, which a lock on the file enforces across processes.
//   - A [Window] is the part of the conversation that the model still sees, after summaries and repairs.
//
// The package knows nothing of hosts, turns or events: core.Session adds those.
//
// [Entry], [Info] and the [Store]'s methods for reading are for any program. The rest is for kcode's own
// modules, and may change in any release.
package sessionlog
