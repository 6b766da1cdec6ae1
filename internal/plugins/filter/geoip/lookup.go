package geoip

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/oschwald/maxminddb-golang/v2"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/load"
)

// A database answers lookups for all the workers of one filter.
type database struct {
	path   string
	reader *file
	schema *node
	layout layout

	allowance *cache.Allowance
	addresses *cache.Cache[string, event.Value] // frozen results, by the text of the address
	records   *cache.Cache[uintptr, string]     // packed facts, by the offset of the record
}

// lookup returns the object for an address, frozen or from a, or null if there is none.
func (db *database) lookup(a *event.Arena, d *decoder, text string) (event.Value, error) {
	if result, ok := db.addresses.Get(text); ok {
		return result, nil
	}
	addr, ok := parseAddress(text)
	if !ok || addr.Is6() && db.reader.Metadata.IPVersion == 4 {
		return event.Null(), nil
	}
	result, err := db.search(a, d, addr)
	if err != nil {
		return event.Null(), fmt.Errorf("cannot read the record for %s in %s: %w", addr, db.path, err)
	}
	if len(text) <= longestAddress && db.addresses.Admits(&d.addressGate, text) {
		result = result.Freeze()
		db.addresses.Put(strings.Clone(text), result, longestAddress+2*load.ValueBytes(result)) // with its JSON
	}
	return result, nil
}

// longestAddress leaves room for IPv6 with a prefix length.
const longestAddress = 48

func (db *database) search(a *event.Arena, d *decoder, addr netip.Addr) (event.Value, error) {
	found := db.reader.find(addr)
	if !found.Found() {
		return event.Null(), found.Err()
	}
	result, err := db.record(a, d, found)
	own := db.layout.wanted & addressFields
	if result.IsNull() || own == 0 {
		return result, err
	}
	var scratch [longestAddress]byte
	if own.has(ip) {
		d.facts[ip] = event.String(a.Text(appendAddress(scratch[:0], addr)))
	}
	if own.has(network) {
		prefix := db.reader.Lookup(addr).Prefix()
		text := append(appendAddress(scratch[:0], prefix.Addr()), '/')
		d.facts[network] = event.String(a.Text(strconv.AppendInt(text, int64(prefix.Bits()), 10)))
	}
	return db.layout.root.fill(a, result, &d.facts, own), nil
}

func (db *database) record(a *event.Arena, d *decoder, found maxminddb.Result) (event.Value, error) {
	packed, ok := db.records.Get(found.Offset())
	if !ok {
		d.schema = db.schema
		if err := found.Decode(d); err != nil {
			return event.Null(), err
		}
		if db.records.Admits(&d.recordGate, found.Offset()) {
			packed = string(d.packed)
			db.records.Put(found.Offset(), packed, len(packed))
		} else {
			packed = a.Text(d.packed)
		}
	}
	d.facts.unpack(packed)
	return db.layout.build(a, &d.facts), nil
}
