// Package core is the agent: a [Host] for one project, and its sessions.
//
// Everything else plugs in from outside. An [Extension] adds tools, commands and hooks; a [UI]
// answers questions; and whoever wants to know what happens listens to [Host.Events].
package core
