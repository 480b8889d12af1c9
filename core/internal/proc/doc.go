// Package proc is the one launcher of child processes. It runs a program with no terminal, as a [Group]
// that can be stopped together with all that it starts, and that ends with this process, also when this
// process is killed.
//
// How a group is held together depends on the system:
//
//   - On Linux, in a program that has called [Main], each group is the child of a keeper: a copy of this
//     program that adopts every orphan below it, so that neither setsid nor a double fork leaves the group.
//     A keeper serves one group at a time, and waits for the next one when that has ended.
//   - On other Unix systems, and without [Main], a group is a session. One shell, the reaper, ends all
//     sessions when this process is gone. A process that calls setsid escapes, and so does one that
//     starts in the instant of the kill.
//   - On Windows a group is a job object.
package proc
