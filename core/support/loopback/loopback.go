// Package loopback tells the names of this machine, to which plain HTTP is safe.
//
// It is for kcode's own modules, and may change in any release.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether a host, with no port and no brackets, is localhost or a loopback address. It looks nothing up.
func Is(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
