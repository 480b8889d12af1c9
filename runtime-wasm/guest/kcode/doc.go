// Package kcode is the host API for a plugin in Go, with a typed function for each of Lua's: kcode.kv_get
// there is [KVGet] here. Package guest registers handlers, and says how to build a plugin.
//
// The zero value leaves out a parameter or a field that may be left out.
package kcode
