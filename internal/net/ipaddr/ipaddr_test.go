package ipaddr

import (
	"net/netip"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.77/26": "192.0.2.64/26", "192.0.2.77/255.255.255.0": "192.0.2.0/24", "[2001:DB8::1]": "2001:db8::1/128",
		"192.0.2.1/255.0.255.0": "", "192.0.2.1/33": "", "192.0.2.01": "", " 192.0.2.1": "", "192.0.2.1/": "", "::1/255.0.0.0": "",
	} {
		if got, ok := Parse(text); ok != (want != "") || ok && got.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, got, ok, want)
		}
	}
}

func FuzzSetAgreesWithAScan(f *testing.F) {
	f.Add("10.0.0.0/8,10.1.0.0/16,::/0,::ffff:192.0.2.0/120", "10.2.0.1")
	f.Add("10.1.0.0/16,::ffff:192.0.2.0/120", "192.0.2.9")
	f.Add("10.1.0.0/16,::/0", "10.2.0.1")
	f.Fuzz(func(t *testing.T, list, address string) {
		p, ok := Parse(address)
		var networks []netip.Prefix
		want := false
		for text := range strings.SplitSeq(list, ",") {
			if n, ok := Parse(text); ok {
				networks, want = append(networks, n), want || Unmap(n).Contains(p.Addr().Unmap())
			}
		}
		if ok && NewSet(networks).Contains(p.Addr()) != want {
			t.Errorf("want %v", want)
		}
	})
}
