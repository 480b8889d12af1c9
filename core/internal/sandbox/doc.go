// Package sandbox runs programs confined, so that they need no approval. Each thing that such a program
// does is judged when it does it, by the rules and the mode that judge tools. docs/sandbox.md says what is
// free, what is asked and what is refused.
//
// Package core/sandbox is its public face. Where [Main] has not been called, and on any system but Linux, there is no
// sandbox: [Probe] says why, and commands are asked about. Nothing falls back to running unconfined.
//
// The work is divided so:
//
//   - internal/policy says which kind of permission the use of a file takes. It knows no system.
//   - judge.go gives or refuses that permission, by the rules, the mode and the user. It knows no system either.
//   - internal/gate and internal/filter enforce the outcome on Linux, with Landlock and seccomp.
//   - internal/proxy lets a program reach hosts by name.
package sandbox
