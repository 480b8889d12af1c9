// Package instance runs plugins in a host, whatever their dialect.
//
// A [Group] is the plugins of one host. Each [Plugin] is a name, with what outlives a reload: its store,
// its queue of events and its rate limits. At most one [Instance] is installed in it: one run of the
// code, with what that has registered. A reload or a restart after a crash makes a new instance, and a
// [Handler] that the host still holds finds its namesake there.
//
// The code reaches the host only through the [API] that its [Dialect] binds to the instance. Each such call passes
// through call.serve, which checks the function's capability and keeps the plugin's clock. A function
// with a finer rule, such as the globs of fs.read, checks that itself.
//
// # Concurrency
//
// An instance has one compute token. A load or an invocation holds it except while it waits in a host
// function that is marked Waits. So the other host functions of one instance never run at the same
// time, and state that only they touch needs no lock.
//
// Locks are taken in this order, and only the first two are held while the code runs or an event is raised:
//
//  1. Plugin.restarting, then the compute token and call.serial of the instance that it loads
//  2. Plugin.mounting, which is held across Host.Mount
//  3. Group.announcing, which is held only while events are queued
//  4. one of Instance.mu, Group.mu, queue.mu, Plugin.ratesMu, or clock.mu and then alarm.mu
package instance
