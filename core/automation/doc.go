// Package automation makes a host work while nobody types. It runs the [[hooks]] of the settings and
// the timers of extensions, watches the project, and answers the other kcode processes on a socket.
//
// [Attach] is enough for the hooks on a host's own events. [Service.Listen] or [Service.Serve] adds
// the rest to a host that lives long. [Hosts], [Send], [Reconnect] and [Stop] reach those from outside.
//
// # Inside
//
// This package wires these together, and answers /hooks and the socket. Each imports only those above it.
//
//	hook       parses and checks the entries of the settings
//	control    is the protocol between a project's processes, and its client
//	delivery   gives a job to its session, in this process or in the one that has the session open
//	runner     turns an occasion into a run: it queues by the hook's concurrency, limits the rate, and reports
//	scheduler  owns the timers and the watcher, each under a lease that one of the project's processes holds
//	reload     reads content and settings again when they are saved
//
// So a save goes from the scheduler's watcher to the runner, which drops what the hook itself wrote and queues the rest;
// the run's job goes through delivery to a session. A trigger enters from the socket, and is stored before it is queued.
//
// # Locks
//
// No package calls into one below it in the list while it holds a lock. The runner's lock may be held while a task is
// started, and delivery's pool takes its opening lock before its own.
package automation
