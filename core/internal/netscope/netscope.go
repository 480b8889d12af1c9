// Package netscope says how near to the user a network address is. A name's owner chooses its address, so
// the permission to reach a name must not open the services on the user's own machine.
package netscope

import "net/netip"

// Scope is a kind of address. A greater one is nearer.
type Scope int

// The scopes.
const (
	Public  Scope = iota + 1
	Private       // a home's or a company's network
	Local         // this machine, its link, and whatever is no single host
)

// Of returns an address's scope.
func Of(address netip.Addr) Scope {
	address = address.Unmap().WithZone("")
	within := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	if within("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	switch {
	case !address.IsGlobalUnicast() || within("0.0.0.0/8"):
		return Local
	case address.IsPrivate() || within("100.64.0.0/10"):
		return Private
	}
	return Public
}
