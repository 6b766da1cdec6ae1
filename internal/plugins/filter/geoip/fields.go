package geoip

import (
	"math/bits"
	"slices"
	"strings"
)

// A field is one thing that a lookup can tell.
type field uint8

const (
	asNumber field = iota
	asOrganization
	cityName
	countryName
	continentCode
	continentName
	countryCode2
	countryCode3
	domain
	isp
	postalCode
	dmaCode
	regionName
	regionCode
	regionISOCode
	timezone
	location
	latitude
	longitude
	organization
	hostingProvider // from here to residentialProxy, false unless the record says true
	torExitNode
	anonymousVPN
	anonymous
	publicProxy
	residentialProxy
	ip // this and network come from the address, not from its record
	network
	fieldCount
)

// fieldNames gives each field's name in the fields option, and its place below the target in
// each mode. A field without a place is left out.
var fieldNames = [fieldCount]struct{ option, legacy, ecs string }{
	asNumber:         {"autonomous_system_number", "asn", "as.number"},
	asOrganization:   {"autonomous_system_organization", "as_org", "as.organization.name"},
	cityName:         {"city_name", "city_name", "geo.city_name"},
	countryName:      {"country_name", "country_name", "geo.country_name"},
	continentCode:    {"continent_code", "continent_code", "geo.continent_code"},
	continentName:    {"continent_name", "continent_name", "geo.continent_name"},
	countryCode2:     {"country_code2", "country_code2", "geo.country_iso_code"},
	countryCode3:     {"country_code3", "country_code3", ""},
	domain:           {"domain", "domain", "domain"},
	isp:              {"isp", "isp", "mmdb.isp"},
	postalCode:       {"postal_code", "postal_code", "geo.postal_code"},
	dmaCode:          {"dma_code", "dma_code", "mmdb.dma_code"},
	regionName:       {"region_name", "region_name", "geo.region_name"},
	regionCode:       {"region_code", "region_code", "geo.region_code"},
	regionISOCode:    {"region_iso_code", "region_iso_code", "geo.region_iso_code"},
	timezone:         {"timezone", "timezone", "geo.timezone"},
	location:         {"location", "location", "geo.location"},
	latitude:         {"latitude", "latitude", "geo.location.lat"},
	longitude:        {"longitude", "longitude", "geo.location.lon"},
	organization:     {"organization", "organization", "mmdb.organization"},
	hostingProvider:  {"hosting_provider", "hosting_provider", "ip_traits.hosting_provider"},
	torExitNode:      {"tor_exit_node", "tor_exit_node", "ip_traits.tor_exit_node"},
	anonymousVPN:     {"anonymous_vpn", "anonymous_vpn", "ip_traits.anonymous_vpn"},
	anonymous:        {"anonymous", "anonymous", "ip_traits.anonymous"},
	publicProxy:      {"public_proxy", "public_proxy", "ip_traits.public_proxy"},
	residentialProxy: {"residential_proxy", "residential_proxy", "ip_traits.residential_proxy"},
	ip:               {"ip", "ip", "ip"},
	network:          {"network", "network", "ip_traits.network"},
}

// A fieldSet has one bit for each field.
type fieldSet uint32

func (s fieldSet) has(f field) bool { return s&(1<<f) != 0 }

func (s fieldSet) all(yield func(field) bool) {
	for ; s != 0 && yield(field(bits.TrailingZeros32(uint32(s)))); s &= s - 1 {
	}
}

const (
	addressFields   fieldSet = 1<<ip | 1<<network
	degreeFields    fieldSet = 1<<latitude | 1<<longitude
	integerFields   fieldSet = 1<<asNumber | 1<<dmaCode
	asFields        fieldSet = 1<<asNumber | 1<<asOrganization
	countryFields   fieldSet = 1<<ip | 1<<countryCode2 | 1<<countryName | 1<<continentName
	ispFields       fieldSet = 1<<ip | asFields | 1<<isp | 1<<organization
	anonymityFields fieldSet = 1<<hostingProvider | 1<<torExitNode | 1<<anonymousVPN | 1<<anonymous | 1<<publicProxy | 1<<residentialProxy
	placeFields     fieldSet = countryFields | 1<<cityName | 1<<regionName | 1<<regionISOCode | 1<<location
	cityFields      fieldSet = placeFields | 1<<continentCode | 1<<countryCode3 | 1<<postalCode | 1<<dmaCode | 1<<regionCode |
		1<<timezone | 1<<latitude | 1<<longitude
)

// A kind is a type of database.
type kind struct {
	marker       string // part of the type in its metadata
	known, usual fieldSet
	traits       string // where the facts about the network are within a record
}

const cityMarker = "City"

var kinds = [...]kind{
	{cityMarker, cityFields, cityFields &^ (1<<continentName | 1<<regionCode), ""},
	{"Country", countryFields, countryFields, ""},
	{"GeoIP2-Domain", 1 << domain, 1 << domain, ""},
	{"GeoLite2-ASN", addressFields | asFields, 1<<ip | asFields, ""},
	{"GeoIP2-ISP", ispFields, ispFields, ""},
	{"Enterprise", placeFields | 1<<timezone | 1<<network | asFields | anonymityFields, placeFields, "traits."},
	{"GeoIP2-Anonymous-IP", 1<<ip | anonymityFields, anonymityFields, ""},
}

func kindOf(databaseType string) (kind, bool) {
	i := slices.IndexFunc(kinds[:], func(k kind) bool { return strings.Contains(databaseType, k.marker) })
	return kinds[max(i, 0)], i >= 0
}

func (k kind) defaults(ecs bool) fieldSet {
	if k.marker == cityMarker && !ecs {
		return k.usual&^(1<<regionISOCode) | 1<<regionCode
	}
	return k.usual
}

// source returns the keys that lead to f within a record, or "" if f is derived from other fields.
// Of an array, such as subdivisions, the last element counts.
func (k kind) source(f field) string {
	switch f {
	case asNumber, asOrganization, domain, isp, organization:
		return k.traits + fieldNames[f].option
	case hostingProvider, torExitNode, anonymousVPN, anonymous, publicProxy, residentialProxy:
		return k.traits + "is_" + fieldNames[f].option
	}
	return [fieldCount]string{
		cityName: "city.names.en", postalCode: "postal.code",
		countryName: "country.names.en", countryCode2: "country.iso_code",
		continentName: "continent.names.en", continentCode: "continent.code",
		regionName: "subdivisions.names.en", regionCode: "subdivisions.iso_code",
		dmaCode: "location.metro_code", timezone: "location.time_zone",
		latitude: "location.latitude", longitude: "location.longitude",
	}[f]
}

// A node is a key in a tree of fields: of a record, or of a result. A leaf has no children.
type node struct {
	key      string
	field    field
	children []node
	below    fieldSet // the fields of all its leaves
}

// add puts f at the dotted path below n.
func (n *node) add(path string, f field) {
	n.below |= 1 << f
	if path == "" {
		n.field = f
		return
	}
	key, rest, _ := strings.Cut(path, ".")
	i := slices.IndexFunc(n.children, func(child node) bool { return child.key == key })
	if i < 0 {
		i, n.children = len(n.children), append(n.children, node{key: key})
	}
	n.children[i].add(rest, f)
}
