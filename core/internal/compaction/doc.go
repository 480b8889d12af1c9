// Package compaction decides how a conversation is kept within its model's window, and cheap.
//
// There are three means. Each ends in one more entry in the session's log, which changes what the model is
// sent and removes nothing.
//
//   - Clearing (shorten.go) replaces old tool results with a note, many at a time. It is for large windows.
//   - A summary (keep.go, summary.go) replaces all that the model has already seen, but for the prompt and the
//     latest rounds. The working state (state.go) is attached to it.
//   - Shortening (shorten.go) cuts the middle out of results that the model has yet to see, if they alone are too large.
//
// A [Meter] estimates sizes, and [Limits] says when each means is due. The package only reads windows: the
// turn, in core/compact.go, makes the requests and stores the entries.
package compaction
