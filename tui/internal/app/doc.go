// Package app is the root of the terminal interface. It owns layout, focus and routing; what is drawn, and
// what a key does there, belongs to the components.
//
// # Components
//
// Each has its own state and an Update method that takes typed messages:
//
//   - tabs: a pane for each session. A pane has a transcript (feed, transcript), a draft (editor) and its tasks.
//   - modal: the open dialogs (dialog), and the guard that keeps typing from answering one.
//   - complete, mission, notice, history: completions, mission control, toasts and the bell, earlier prompts.
//   - jobs: the commands in the background.
//   - pluginui: what plugins bind and draw.
//   - appearance, desktop: the theme; the user's editor and clipboard.
//
// # Messages
//
// The root gives every message to every component, and each takes those that it knows. Components never call
// each other: they send the messages of package message through the loop. The bridge turns the host's events
// and questions into messages too.
//
// Keys are the exception, since only one component may have each. They go first to the plugins that watch
// keys, then to the top dialog, and then to what has the focus; see keys.go.
//
// # Goroutines
//
// All state belongs to Bubble Tea's goroutine. Other goroutines only post messages, and the lock on the
// loop's queue is the only one in the interface.
package app
