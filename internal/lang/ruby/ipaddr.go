package ruby

import (
	"math/big"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
)

// IPAddr is an IPAddr: an address whose bits past the prefix are 0.
type IPAddr struct {
	addr netip.Addr
	bits int
}

func (*IPAddr) kind() kind { return kindIPAddr }

// Socket's AF_INET and AF_INET6.
const (
	familyIPv4 = 2
	familyIPv6 = 10
)

func hostAddress(addr netip.Addr) *IPAddr { return &IPAddr{addr, addr.BitLen()} }

func (a *IPAddr) family() int {
	if a.addr.Is4() {
		return familyIPv4
	}
	return familyIPv6
}

func (a *IPAddr) prefix() netip.Prefix { return netip.PrefixFrom(a.addr, a.bits).Masked() }

func (a *IPAddr) netmask() netip.Addr {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(a.bits, a.addr.BitLen()))
	return mask
}

func (a *IPAddr) integer() Value { return bigValue(new(big.Int).SetBytes(a.addr.AsSlice())) }

func (a *IPAddr) last() *IPAddr {
	b := a.addr.AsSlice()
	for i, mask := range a.netmask().AsSlice() {
		b[i] |= ^mask
	}
	addr, _ := netip.AddrFromSlice(b)
	return hostAddress(addr)
}

// masked takes a length, or a netmask as a text.
func (a *IPAddr) masked(mask Value) *IPAddr {
	var bits int
	if s, ok := mask.(*String); !ok {
		bits = toInt(mask)
	} else if n, err := strconv.Atoi(s.text); err == nil && s.text == strconv.Itoa(n) {
		bits = n
	} else {
		var size int
		bits, size = net.IPMask(parseIPAddr(s.text).addr.AsSlice()).Size()
		if size != a.addr.BitLen() {
			raise("IPAddr::InvalidPrefixError", "invalid mask %s", s.text)
		}
	}
	if bits < 0 || bits > a.addr.BitLen() {
		raise("IPAddr::InvalidPrefixError", "invalid length")
	}
	return &IPAddr{(&IPAddr{a.addr, bits}).prefix().Addr().WithZone(a.addr.Zone()), bits}
}

func parseIPAddr(text string) *IPAddr {
	address, mask, hasMask := strings.Cut(text, "/")
	if len(address) > 2 && address[0] == '[' && strings.HasSuffix(address, "]") && strings.Contains(address, ":") {
		address = address[1 : len(address)-1]
	}
	addr, err := netip.ParseAddr(address)
	if err != nil {
		raise("IPAddr::InvalidAddressError", "invalid address: %s", text)
	}
	if hasMask {
		return hostAddress(addr).masked(frozenString(mask))
	}
	return hostAddress(addr)
}

func addressOf(n Value, family int) *IPAddr {
	size := map[int]int{familyIPv4: 4, familyIPv6: 16}[family]
	if size == 0 {
		raise("IPAddr::AddressFamilyError", "address family must be specified")
	}
	if sign(n) < 0 || toBig(n).BitLen() > 8*size {
		raise("IPAddr::InvalidAddressError", "invalid address: %s", toBig(n))
	}
	addr, _ := netip.AddrFromSlice(toBig(n).FillBytes(make([]byte, size)))
	return hostAddress(addr)
}

// coerce converts what an address is compared with.
func (a *IPAddr) coerce(m *Machine, v Value) *IPAddr {
	switch v := v.(type) {
	case *IPAddr:
		return v
	case *String:
		return parseIPAddr(v.text)
	}
	return addressOf(m.send(v, "to_i"), a.family())
}

// text writes an address within ::/96 with dots, as Ruby does.
func (a *IPAddr) text() string {
	if b := a.addr.As16(); a.isCompatible() && (b[12] != 0 || b[13] != 0) {
		return "::" + netip.AddrFrom4([4]byte(b[12:])).String()
	}
	return a.addr.String()
}

func (a *IPAddr) isCompatible() bool {
	b := a.addr.As16()
	return a.addr.Is6() && [12]byte(b[:12]) == [12]byte{} && !a.addr.IsUnspecified() && !a.addr.IsLoopback()
}

func defineIPAddr() {
	d := classFor[*IPAddr](kindIPAddr, "IPAddr", lib.comparable)
	d.static("new", 0, 2, func(c call) Value {
		if kindOf(c.arg(0)) != kindString && len(c.args) > 0 {
			return addressOf(c.send(c.args[0], "to_i"), c.intArg(1, 0))
		}
		a := parseIPAddr(c.textArg(0, "::"))
		if family := c.intArg(1, 0); family != 0 && family != a.family() {
			raise("IPAddr::AddressFamilyError", "address family mismatch")
		}
		return a
	})
	fromBytes := func(c call) *IPAddr {
		addr, ok := netip.AddrFromSlice([]byte(toString(c.args[0])))
		if !ok {
			raise("IPAddr::AddressFamilyError", "unsupported address family")
		}
		return hostAddress(addr)
	}
	d.static("new_ntoh", 1, 1, func(c call) Value { return fromBytes(c) })
	d.static("ntop", 1, 1, func(c call) Value { return c.made(fromBytes(c).addr.StringExpanded()) })
	for name, holds := range map[string]func(netip.Addr) bool{"ipv4?": netip.Addr.Is4, "ipv6?": netip.Addr.Is6, "ipv4_mapped?": netip.Addr.Is4In6,
		"private?":    func(a netip.Addr) bool { return !a.Is4In6() && a.IsPrivate() },
		"loopback?":   func(a netip.Addr) bool { return !a.Is4In6() && a.IsLoopback() },
		"link_local?": func(a netip.Addr) bool { return !a.Is4In6() && a.IsLinkLocalUnicast() }} {
		d.get(name, func(_ call, a *IPAddr) Value { return Bool(holds(a.addr)) })
	}
	d.get("ipv4_compat?", func(_ call, a *IPAddr) Value { return Bool(a.isCompatible()) })
	d.get("family", func(_ call, a *IPAddr) Value { return Int(a.family()) })
	d.get("prefix", func(_ call, a *IPAddr) Value { return Int(a.bits) })
	d.get("to_i", func(_ call, a *IPAddr) Value { return a.integer() })
	d.get("to_s", func(c call, a *IPAddr) Value { return c.made(a.text()) })
	d.get("to_string", func(c call, a *IPAddr) Value { return c.made(a.addr.StringExpanded()) })
	d.get("netmask", func(c call, a *IPAddr) Value { return c.made(a.netmask().StringExpanded()) })
	d.get("hton", func(c call, a *IPAddr) Value { return c.bytes(a.addr.AsSlice()) })
	d.get("inspect", func(c call, a *IPAddr) Value {
		version := map[int]string{familyIPv4: "IPv4", familyIPv6: "IPv6"}[a.family()]
		return c.made("#<IPAddr: " + version + ":" + a.addr.StringExpanded() + "/" + a.netmask().StringExpanded() + ">")
	})
	d.get("reverse", func(c call, a *IPAddr) Value {
		parts, domain := strings.Split(a.addr.String(), "."), ".in-addr.arpa"
		if a.addr.Is6() {
			parts, domain = strings.Split(strings.ReplaceAll(a.addr.WithZone("").StringExpanded(), ":", ""), ""), ".ip6.arpa"
		}
		slices.Reverse(parts)
		return c.made(strings.Join(parts, ".") + domain)
	})
	d.get("native", func(_ call, a *IPAddr) Value {
		if b := a.addr.As16(); a.addr.Is4In6() || a.isCompatible() {
			return &IPAddr{netip.AddrFrom4([4]byte(b[12:])), max(a.bits-96, 0)}
		}
		return a
	})
	d.get("ipv4_mapped", func(_ call, a *IPAddr) Value {
		if !a.addr.Is4() {
			raise("IPAddr::InvalidAddressError", "not an IPv4 address")
		}
		return &IPAddr{netip.AddrFrom16(a.addr.As16()), a.bits + 96}
	})
	d.def("mask", 1, 1, func(c call, a *IPAddr) Value { return a.masked(c.args[0]) })
	d.get("to_range", func(_ call, a *IPAddr) Value { return &Range{first: hostAddress(a.addr), last: a.last()} })
	d.def("include? ===", 1, 1, func(c call, a *IPAddr) Value {
		other := a.coerce(c.Machine, c.args[0])
		return Bool(other.bits >= a.bits && a.prefix().Contains(other.addr.WithZone("")))
	})
	d.def("<=>", 1, 1, func(c call, a *IPAddr) Value {
		return c.attempt("StandardError", func() Value {
			if other := a.coerce(c.Machine, c.args[0]); other.family() == a.family() {
				return Int(a.addr.Compare(other.addr))
			}
			return nil
		})
	})
	with := func(a *IPAddr, n Value) Value { return &IPAddr{addressOf(n, a.family()).addr, a.bits} }
	d.get("succ", func(c call, a *IPAddr) Value { return with(a, c.arithmetic('+', a.integer(), Int(1))) })
	within := func(c call, a *IPAddr, n Value) Value {
		return with(a, c.send(n, "&", (&IPAddr{addr: a.addr}).last().integer()))
	}
	d.get("~", func(c call, a *IPAddr) Value { return within(c, a, c.send(a.integer(), "~")) })
	for _, name := range []string{"<<", ">>"} {
		d.def(name, 1, 1, func(c call, a *IPAddr) Value { return within(c, a, c.send(a.integer(), name, c.args[0])) })
	}
	for _, name := range []string{"&", "|"} {
		d.def(name, 1, 1, func(c call, a *IPAddr) Value {
			return with(a, c.send(a.integer(), name, a.coerce(c.Machine, c.args[0]).integer()))
		})
	}
}

// socketAddress is Socket.sockaddr_in with JRuby's layout: the family and the port, each high byte
// first, then the address, and eight bytes of 0. It looks up no names.
func socketAddress(c call) Value {
	host := c.textArg(1, "localhost")
	if named, ok := map[string]string{"": "0.0.0.0", "localhost": "127.0.0.1", "<broadcast>": "255.255.255.255"}[host]; ok {
		host = named
	}
	addr, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if err != nil {
		raise("SocketError", "getaddrinfo: name or service not known")
	}
	port := 0
	if c.args[0] != nil {
		port = toInt(strictInteger(call{Machine: c.Machine, args: c.args[:1]}))
	}
	a := hostAddress(addr.Unmap())
	return c.bytes(slices.Concat([]byte{0, byte(a.family()), byte(port >> 8), byte(port)}, a.addr.AsSlice(), make([]byte, 8)))
}

func defineSocket() {
	const octet = `(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4 := octet + `(?:\.` + octet + `){3}`
	ipv6 := `(?:\h{1,4}:){7}\h{1,4}|(?:\h{1,4}:){6}` + ipv4 + `|(?:\h{1,4}(?::\h{1,4})*)?::(?:(?:\h{1,4}:)*(?:` + ipv4 + `|\h{1,4}))?`
	for name, source := range map[string]string{"Resolv::IPv4": ipv4, "Resolv::IPv6": ipv6} {
		module(name).constants["Regex"], _ = newRegexp(`\A(?:`+source+`)\z`, regex.Options{})
	}
	d := module("Socket")
	d.constants["AF_UNSPEC"], d.constants["AF_INET"], d.constants["AF_INET6"] = Int(0), Int(familyIPv4), Int(familyIPv6)
	d.static("sockaddr_in pack_sockaddr_in", 2, 2, socketAddress)
	d.static("unpack_sockaddr_in", 1, 1, func(c call) Value {
		data := toString(c.args[0])
		if len(data) != 16 && len(data) != 28 {
			raise("ArgumentError", "not an AF_INET/AF_INET6 sockaddr")
		}
		addr, _ := netip.AddrFromSlice([]byte(data[4 : len(data)-8]))
		return c.arrayOf(Int(data[2])<<8|Int(data[3]), c.made(addr.String()))
	})
	d.reader("gethostname", 0, 0, func(c call) Value {
		name, err := os.Hostname()
		check(err)
		return c.str(name)
	})
}
