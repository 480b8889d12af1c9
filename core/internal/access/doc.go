// Package access decides whether a tool call runs, needs approval or is refused.
//
// It judges the effects that a call declares ([tool.Effect]): the files that it reads or writes, the
// command that it runs, the address that it reaches. The strictest outcome of any effect is the call's.
// A call that declares nothing is judged by its name, and by whether its tool is read-only.
//
// Each effect goes through the same steps, and the first that applies decides:
//
//  1. A deny rule, or one of kcode's own key files, denies it.
//  2. Plan mode denies whatever would change something.
//  3. An ask rule has the user asked.
//  4. The mode or an allow rule allows it.
//  5. The user is asked.
//
// A rule applies to the calls of the tool that it names. Five names also stand for a kind of effect,
// whoever has it: fs_read, fs_edit, bash, web_fetch and net.
//
// Deny and ask rules are read broadly and allow rules narrowly: wherever it is unclear whether a rule
// applies, the call does not run unasked. Rules for commands see only a command's text.
//
// An [Engine] holds the rules. [Engine.Judge] decides on one call, and [Engine.For] returns a [Judge]
// for work that meets many files, such as a search or a confined command.
package access
