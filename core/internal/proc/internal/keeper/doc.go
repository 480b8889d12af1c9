// Package keeper is the inside of a keeper, and the messages by which package proc talks to one. It has
// code on Linux only.
//
// A keeper is a copy of the whole program, of which it needs next to nothing. So it serves from this
// package's init, before the program's libraries are initialised, which would take most of its start and
// its memory. Go initialises a package as soon as its imports allow: that is why this one keeps to the
// lowest of the standard library, and spells out numbers that golang.org/x/sys/unix has. A test holds it
// to both.
package keeper
