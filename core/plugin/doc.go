// Package plugin loads plugins into a host, and holds them to their grants.
//
// [Attach] finds the user's and the project's plugins, checks them against trust and policy, and mounts
// each as a [core.Extension] named "plugin:NAME". A plugin's code runs in a [Runtime], in a worker of its
// own, and reaches the host only through the functions that docs/plugin-api.md lists. [Validate] and
// [RunTests] try a plugin in a fake host, and [Scaffold] writes one to start from.
//
// # Inside
//
// This package is the loader. A load goes through the others in this order:
//
//	internal/layout    finds a plugin and reads it into a source.Tree; with the settings, that gives an instance.Config
//	manifest, policy   say what it asks for, and whether it may have that
//	internal/instance  starts an Instance of it, times its handlers, queues its events and restarts it
//	internal/process   runs its code: in a worker, or not until it is needed
//	abi                is the contract with the runtime that interprets the code there
//	internal/hostapi   serves the code's calls, by which it fills the extension that is mounted
//
// core/internal/foreignplugin reads other agents' layouts for internal/layout, which alone also knows of internal/kage,
// a second dialect. internal/bind and internal/wire carry calls and values. internal/testhost is the fake host. A load
// never reaches it, so a program that does not validate or test plugins, or write stubs, is linked without it.
package plugin
