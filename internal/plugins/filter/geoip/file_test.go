//go:build unix

package geoip

import (
	"bytes"
	"math/rand/v2"
	"net"
	"net/netip"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
	"github.com/oschwald/maxminddb-golang/v2"
)

func TestTreeAgreesWithTheLibrary(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	address := func() netip.Addr {
		return netip.AddrFrom4([4]byte{byte(10 + r.IntN(3)), byte(r.Uint32()), byte(r.IntN(2) * 129), byte(r.IntN(4))})
	}
	for _, o := range []mmdbwriter.Options{{RecordSize: 24, IPVersion: 4}, {RecordSize: 28, IPVersion: 6}, {RecordSize: 32, IPVersion: 6}} {
		o.DatabaseType, o.IncludeReservedNetworks = "City", true
		w, err := mmdbwriter.New(o)
		must(err)
		for i := range 300 {
			_, network, _ := net.ParseCIDR(netip.PrefixFrom(address(), 13+r.IntN(20)).String())
			must(w.Insert(network, mmdbtype.Uint32(i)))
		}
		var data bytes.Buffer
		_, err = w.WriteTo(&data)
		must(err)
		reader, err := maxminddb.OpenBytes(data.Bytes())
		must(err)
		tree, found := newTree(data.Bytes(), reader.Metadata), 0
		for range 5000 {
			addr := address()
			want := reader.Lookup(addr)
			offset, ok := tree.record(addr.As4())
			if ok != want.Found() || ok && offset != want.Offset() {
				t.Fatalf("%d bits, %s: got %d, %v, want %d, %v", o.RecordSize, addr, offset, ok, want.Offset(), want.Found())
			}
			if ok {
				found++
			}
		}
		if found < 500 || found > 4500 {
			t.Errorf("%d bits: %d addresses were found, which proves little", o.RecordSize, found)
		}
	}
}

// A database of a test is too small to use the middle byte.
func TestNodesOf28Bits(t *testing.T) {
	tree := &tree{data: []byte{0x23, 0x45, 0x67, 0x18, 0x9A, 0xBC, 0xDE, 0xFF}, nodes: 1, nodeBytes: 7}
	if left, right := tree.descend(0, 0), tree.descend(0, 1<<15); left != 0x1234567 || right != 0x89ABCDE {
		t.Errorf("got %#x and %#x", left, right)
	}
}
