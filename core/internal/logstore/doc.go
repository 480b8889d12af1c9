// Package logstore writes and reads the files whose lines package sessionlog describes.
//
//   - A [Store] is a project's folder of such files. It lists, finds, opens and deletes them.
//   - A [Log] is one open session. It has one writer, which a lock on the file enforces across processes.
//   - A [Window] is the part of the conversation that the model still sees, after summaries and repairs.
//
// The package knows nothing of hosts, turns or events: core.Session adds those.
package logstore
