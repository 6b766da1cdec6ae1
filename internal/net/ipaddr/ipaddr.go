// Package ipaddr reads addresses and networks as Ruby's IPAddr does, and searches sets of them.
package ipaddr

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Parse reads an address, optionally followed by /length or /netmask, and clears its host bits.
// An IPv6 address may stand in brackets.
func Parse(s string) (netip.Prefix, bool) {
	host, mask, masked := strings.Cut(s, "/")
	if len(host) > 2 && host[0] == '[' && host[len(host)-1] == ']' && strings.Contains(host, ":") {
		host = host[1 : len(host)-1]
	}
	addr, err := netip.ParseAddr(host)
	if err != nil {
		return netip.Prefix{}, false
	}
	if !masked {
		return netip.PrefixFrom(addr, addr.BitLen()), true
	}
	p, err := addr.Prefix(maskLength(mask, addr.BitLen()))
	return p, err == nil
}

// maskLength returns -1 for what is neither a length nor a netmask of that width.
func maskLength(mask string, width int) int {
	if n, err := strconv.ParseUint(mask, 10, 8); err == nil {
		return int(n)
	}
	addr, err := netip.ParseAddr(mask)
	if err != nil {
		return -1
	}
	if ones, bits := net.IPMask(addr.AsSlice()).Size(); bits == width {
		return ones
	}
	return -1
}

// Unmap returns the IPv4 network that one inside ::ffff:0:0/96 stands for, and any other as it is.
func Unmap(p netip.Prefix) netip.Prefix {
	if p.Addr().Is4In6() && p.Bits() >= 96 {
		return netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-96)
	}
	return p
}

// Set is sorted networks, none inside another.
type Set []netip.Prefix

// NewSet returns the union of the networks, in their slice.
func NewSet(networks []netip.Prefix) Set {
	for i, p := range networks {
		networks[i] = Unmap(p)
	}
	slices.SortFunc(networks, func(a, b netip.Prefix) int { return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits()) })
	set := networks[:0]
	for _, p := range networks {
		if len(set) == 0 || !set[len(set)-1].Contains(p.Addr()) {
			set = append(set, p)
		}
	}
	return set
}

// Contains reports whether addr is in one of the networks. ::ffff:192.0.2.1 counts as 192.0.2.1.
func (s Set) Contains(addr netip.Addr) bool {
	addr = addr.Unmap()
	after := sort.Search(len(s), func(i int) bool { return addr.Less(s[i].Addr()) })
	return after > 0 && s[after-1].Contains(addr)
}
