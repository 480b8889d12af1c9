// Package sessionlog describes stored conversations.
//
// A session is one file of JSON lines, each an [Entry], which is only ever appended to. Entries form a
// tree: each names its parent, and the path from the header to the last line is the conversation. So going
// back to an earlier point, as undo does, adds a line and removes none.
//
// A [Store] lists, finds, reads and deletes a project's sessions. Only a core.Session writes one.
//
// It is for kcode's own modules, and may change in any release.
package sessionlog
