// Package procfs lists the system's processes, and on Linux finds and signals those below one.
//
// A keeper uses it, so its imports are limited as package keeper's are.
package procfs
