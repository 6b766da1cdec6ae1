package geoip

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"strings"
)

// parseAddress reads an address as Java does. An IPv4 address written as IPv6 is IPv4.
func parseAddress(text string) (netip.Addr, bool) {
	if addr, ok := parseIPv4(text); ok || strings.IndexByte(text, ':') < 0 {
		return addr, ok
	}
	if text[0] == '[' && text[len(text)-1] == ']' {
		text = text[1 : len(text)-1]
	}
	addr, err := netip.ParseAddr(text)
	return addr.WithZone("").Unmap(), err == nil
}

// parseIPv4 reads one to four decimal parts, the last of which fills the bytes that remain.
// Leading zeros do not make a part octal.
func parseIPv4(text string) (netip.Addr, bool) {
	if len(text) > len("255.255.255.255") {
		return netip.Addr{}, false
	}
	var high, part uint64
	room, digits := 32, 0
	for _, c := range []byte(text) {
		switch {
		case c >= '0' && c <= '9':
			part, digits = part*10+uint64(c-'0'), digits+1
		case c != '.' || digits == 0 || part > 255 || room == 8:
			return netip.Addr{}, false
		default:
			room -= 8
			high, part, digits = high|part<<room, 0, 0
		}
	}
	var octets [4]byte
	binary.BigEndian.PutUint32(octets[:], uint32(high|part))
	return netip.AddrFrom4(octets), digits > 0 && part>>room == 0
}

// appendAddress writes an address as Java does: IPv6 has all of its eight groups.
func appendAddress(dst []byte, addr netip.Addr) []byte {
	if addr.Is4() {
		return addr.AppendTo(dst)
	}
	octets := addr.As16()
	for i := 0; i < len(octets); i += 2 {
		if i > 0 {
			dst = append(dst, ':')
		}
		dst = strconv.AppendUint(dst, uint64(binary.BigEndian.Uint16(octets[i:])), 16)
	}
	return dst
}
