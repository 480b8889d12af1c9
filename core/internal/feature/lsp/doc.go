// Package lsp tells the model of the errors that its changes cause, as language servers find them.
//
// An error is shown only if it is new and current. To know that it is new, a server is first given the
// files as they were before a round and asked for their errors, and then given them as they are. That
// works also for a server that starts at the first edit, and keeps the user's own mistakes out.
//
//   - lsp.go: the hooks. They gather what each session changes, and report before its next request.
//   - servers.go: which server a file has, and starting it in the sandbox.
//   - checker.go: one server in one checkout. It works through changes in the background.
//   - dependents.go: the other files that a change may have broken, which most servers check only when open.
//   - files.go: finding what changed on disk without being announced.
//   - client.go, diagnostics.go and rpc.go: the protocol.
//
// Locks: manager.mu is never held while another is taken. The others are taken in this order:
// checker.looking, checker.mu, client.mu, conn.mu.
package lsp
