package geoip

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func toMMDB(v event.Value) mmdbtype.DataType {
	switch v.Kind() {
	case event.KindObject:
		m := mmdbtype.Map{}
		for _, f := range v.Object().Fields() {
			m[mmdbtype.String(f.Key)] = toMMDB(f.Value)
		}
		return m
	case event.KindArray:
		var s mmdbtype.Slice
		for _, item := range v.Items() {
			s = append(s, toMMDB(item))
		}
		return s
	case event.KindString:
		return mmdbtype.String(v.Text())
	case event.KindBool:
		return mmdbtype.Bool(v.Bool())
	case event.KindInt:
		return mmdbtype.Uint32(v.Float())
	}
	return mmdbtype.Float64(v.Float())
}

// writeDatabase makes a database of JSON records, by network, in a folder of its own.
func writeDatabase(t testing.TB, databaseType string, records map[string]string) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: databaseType, IncludeReservedNetworks: true})
	must(err)
	for cidr, record := range records {
		_, network, err := net.ParseCIDR(cidr)
		must(err)
		must(tree.Insert(network, toMMDB(plugintest.Value(t, record))))
	}
	file, err := os.Create(filepath.Join(t.TempDir(), databaseType+".mmdb"))
	must(err)
	_, err = tree.WriteTo(file)
	must(err)
	must(file.Close())
	return file.Name()
}

const (
	traits = `"autonomous_system_number":64500,"autonomous_system_organization":"Example AS","isp":"Example ISP",` +
		`"organization":"Example Org","domain":"example.net","is_anonymous":true,"is_tor_exit_node":true`
	everything = `{"city":{"names":{"de":"Stadt","en":"Town","es":"Villa","fr":"Ville"}},"postal":{"code":"P1"},
		"continent":{"code":"EU","names":{"en":"Europe"}},"country":{"iso_code":"GB","names":{"en":"United Kingdom"}},
		"registered_country":{"iso_code":"FR"},"location":{"latitude":51.5,"longitude":-1.25,"metro_code":7,"time_zone":"Europe/London"},
		"subdivisions":[{"iso_code":"ENG","names":{"en":"England"}},{"iso_code":"KEN","names":{"en":"Kent"}}],
		"traits":{` + traits + `},` + traits + `}`
	point = `"location":{"lat":51.5,"lon":-1.25}`
)

func sampleDatabase(t testing.TB, databaseType string) string {
	return writeDatabase(t, databaseType, map[string]string{
		"192.0.2.0/25":    everything,
		"2001:db8::/32":   everything,
		"198.51.100.0/26": `{"country":{"iso_code":"GB"}}`,
		"198.51.100.64/26": `{"location":{"latitude":1.5,"longitude":2.5},` +
			`"subdivisions":[{"iso_code":"A","names":{"en":"Large"}},{"iso_code":"B"}]}`,
		"198.51.100.128/26": `{"location":{"latitude":"north"}}`,
	})
}

// thrice repeats the event, so that it is looked up, then cached, then found in the cache.
func thrice(name, database, options, in, want string) plugintest.Case {
	return plugintest.Case{
		Name: name, Options: fmt.Sprintf(`{"source":"ip","database":%q%s}`, database, options),
		In: slices.Repeat([]string{in}, 3), Want: slices.Repeat([]string{want}, 3),
	}
}

func TestDatabaseTypes(t *testing.T) {
	const (
		ecs   = `,"ecs_compatibility":"v8"`
		addr  = `"ip":"192.0.2.1",`
		as    = `"as":{"number":64500,"organization":{"name":"Example AS"}}`
		flags = `"anonymous":true,"tor_exit_node":true,"anonymous_vpn":false,"hosting_provider":false,"public_proxy":false,"residential_proxy":false`
		place = `"city_name":"Town","country_name":"United Kingdom","region_name":"Kent",` + point
	)
	for _, c := range []struct{ databaseType, options, want string }{
		{"GeoLite2-City", "", addr + place + `,"continent_code":"EU","country_code2":"GB","country_code3":"GB","postal_code":"P1",
			"dma_code":7,"region_code":"KEN","timezone":"Europe/London","latitude":51.5,"longitude":-1.25`},
		{"GeoIP2-City", ecs, addr + `"mmdb":{"dma_code":7},"geo":{` + place + `,"continent_code":"EU","country_iso_code":"GB",
			"postal_code":"P1","region_iso_code":"GB-KEN","timezone":"Europe/London"}`},
		{"GeoIP2-City", ecs + `,"fields":["LATITUDE","country_code3","isp"]`, `"geo":{"location":{"lat":51.5}}`},
		{"GeoIP2-Country", "", addr + `"country_code2":"GB","country_name":"United Kingdom","continent_name":"Europe"`},
		{"GeoLite2-ASN", "", addr + `"asn":64500,"as_org":"Example AS"`},
		{"GeoLite2-ASN", `,"fields":["network"]`, `"network":"192.0.2.0/25"`},
		{"GeoIP2-ISP", ecs, addr + as + `,"mmdb":{"isp":"Example ISP","organization":"Example Org"}`},
		{"GeoIP2-Domain", "", `"domain":"example.net"`},
		{"GeoIP2-Anonymous-IP", ecs, `"ip_traits":{` + flags + `}`},
		{"GeoIP2-Enterprise", "", addr + place + `,"country_code2":"GB","continent_name":"Europe","region_iso_code":"GB-KEN"`},
		{"GeoIP2-Enterprise", ecs + `,"fields":["network","anonymous","autonomous_system_number","autonomous_system_organization"]`,
			as + `,"ip_traits":{"network":"192.0.2.0/25","anonymous":true}`},
	} {
		plugintest.Filter(t, Spec(), thrice(c.databaseType, sampleDatabase(t, c.databaseType),
			`,"target":"g","remove_field":"ip"`+c.options, `{"ip":"192.0.2.1"}`, `{"g":{`+c.want+`}}`))
	}
}

func TestSources(t *testing.T) {
	db := sampleDatabase(t, "GeoLite2-City")
	const failed, empty = `"tags":["_geoip_lookup_failure"]`, `"geoip":{},"tags":["_geoip_lookup_failure"]`
	for source, want := range map[string]string{
		`"192.0.2.9"`:            `"geoip":{"ip":"192.0.2.9","region_name":"Kent"}`,
		`["192.000.513","x"]`:    `"geoip":{"ip":"192.0.2.1","region_name":"Kent"}`,
		`"::ffff:192.0.2.1"`:     `"geoip":{"ip":"192.0.2.1","region_name":"Kent"}`,
		`"[2001:DB8::a]"`:        `"geoip":{"ip":"2001:db8:0:0:0:0:0:a","region_name":"Kent"}`,
		`"198.51.100.65"`:        `"geoip":{"ip":"198.51.100.65"}`,
		`"198.51.100.1"`:         empty,
		`"198.51.100.129"`:       empty,
		`"203.0.113.1"`:          empty,
		`"192.0.2.256"`:          empty,
		`"192.0.2.1, 192.0.2.2"`: empty,
		`"host.example"`:         empty,
		`" "`:                    failed, `null`: failed, `5`: failed, `[]`: failed,
	} {
		plugintest.Filter(t, Spec(), thrice(source, db, `,"fields":["ip","region_name"]`, `{"ip":`+source+`}`, `{"ip":`+source+`,`+want+`}`))
	}
}

func TestTargets(t *testing.T) {
	db := sampleDatabase(t, "GeoLite2-City")
	const options = `,"ecs_compatibility":"v1","target":"c","fields":["location","timezone"],"remove_field":"ip","tag_on_failure":"no"`
	plugintest.Filter(t, Spec(),
		thrice("merged", db, options, `{"ip":"192.0.2.1","c":{"a":1,"geo":{"b":2,"location":{"alt":3}}}}`,
			`{"c":{"a":1,"geo":{"b":2,"timezone":"Europe/London",`+point+`}}}`),
		thrice("kept on failure", db, options, `{"ip":"x","c":{"a":1}}`, `{"ip":"x","c":{"a":1},"tags":["no"]}`),
		thrice("text", db, options, `{"ip":"192.0.2.1","c":"s"}`, `{"ip":"192.0.2.1","c":"s","tags":["no"]}`),
		thrice("written to afterwards", db, `,"fields":"location","add_field":{"[geoip][location][lat]":"x"}`,
			`{"ip":"192.0.2.1"}`, `{"ip":"192.0.2.1","geoip":{"location":{"lat":[51.5,"x"],"lon":-1.25}}}`),
		plugintest.One("parent of the source", fmt.Sprintf(`{"source":"[c][ip]","database":%q,"ecs_compatibility":"v8","fields":"city_name"}`, db),
			`{"c":{"ip":"192.0.2.1"}}`, `{"c":{"ip":"192.0.2.1","geo":{"city_name":"Town"}}}`),
	)
}

func TestDefaultDatabase(t *testing.T) {
	dirWith := func(asn string) string {
		return filepath.Dir(writeDatabase(t, "GeoLite2-ASN", map[string]string{"192.0.2.0/24": `{"autonomous_system_number":` + asn + `}`}))
	}
	const options = `{"source":"ip","default_database_type":"ASN","fields":"autonomous_system_number"}`
	for _, c := range []struct{ setting, system, want string }{
		{dirWith("1"), dirWith("2"), `"geoip":{"asn":1}`},
		{t.TempDir(), dirWith("2"), `"geoip":{"asn":2}`},
		{"", t.TempDir(), `"tags":["_geoip_lookup_failure"]`},
	} {
		l := plugintest.NewLoader(t, specSearching([]string{c.system}))
		loadtest.Of(l).Host.GeoIPDir = c.setting
		if c.setting == "" {
			plugintest.WantProblem(t, plugintest.Problems(t, l, options), plugin.CodeMissingFile, "no GeoLite2-ASN.mmdb in "+c.system)
		}
		out := plugintest.NewWorker(t, plugintest.Start(t, l, options)).Run(plugintest.Events(t, `{"ip":"192.0.2.1"}`))
		plugintest.WantEvents(t, out, `{"ip":"192.0.2.1",`+c.want+`}`)
	}
}

func TestProblems(t *testing.T) {
	city := sampleDatabase(t, "GeoLite2-City")
	for _, c := range []struct {
		database, options string
		code              plugin.Code
		want              string
	}{
		{city + ".gone", "", plugin.CodeMissingFile, ".gone"},
		{"doc.md", "", plugin.CodeInvalidOption, "cannot open doc.md"},
		{sampleDatabase(t, "Weather"), "", plugin.CodeUnsupported, `"Weather"`},
		{city, `,"fields":"city"`, plugin.CodeInvalidOption, `no field "city"`},
		{city, `,"fields":"isp"`, plugin.CodeSuspicious, "isp is never added"},
		{city, `,"ecs_compatibility":"v8"`, plugin.CodeMissingOption, "needs a target"},
	} {
		options := fmt.Sprintf(`{"source":"ip","database":%q%s}`, c.database, c.options)
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), c.code, c.want)
	}
}

// manyTowns has a record for each network 10.X.Y.0/24 with X*256+Y below n.
func manyTowns(t testing.TB, n int) string {
	records := map[string]string{}
	for i := range n {
		records[fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)] = strings.NewReplacer("Town", fmt.Sprint("Town ", i), "51.5", fmt.Sprint("51.", i, "1")).Replace(everything)
	}
	return writeDatabase(t, "GeoLite2-City", records)
}

func start(t testing.TB, database string, cacheSize int) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"source":"ip","database":%q,"cache_size":%d}`, database, cacheSize))
}

func TestWorkersShareASmallCache(t *testing.T) {
	in := start(t, manyTowns(t, 12), 8)
	var wg sync.WaitGroup
	for range 4 {
		var lines []string
		for i := range 2000 {
			lines = append(lines, fmt.Sprintf(`{"ip":"10.0.%d.%d","n":%[1]d}`, i*i%13%12, i%2))
		}
		w, events := plugintest.NewWorker(t, in), plugintest.Events(t, lines...)
		wg.Go(func() {
			for _, e := range w.Run(events) {
				get := func(ref string) string { v, _ := e.Get(event.MustPath(ref)); return v.Text() }
				if get("[geoip][ip]") != get("ip") || get("[geoip][city_name]") != "Town "+get("n") {
					t.Errorf("wrong result: %s", plugintest.JSON(e))
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestSurvivesATruncatedFile(t *testing.T) {
	db := sampleDatabase(t, "GeoLite2-City")
	w := plugintest.NewWorker(t, start(t, db, 0))
	if err := os.Truncate(db, 0); err != nil {
		t.Skip("this system does not let a mapped file shrink:", err)
	}
	plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{"ip":"192.0.2.1"}`)), `{"ip":"192.0.2.1","tags":["_filterfailure"]}`)
}

func FuzzParseAddress(f *testing.F) {
	for _, seed := range []string{"192.0.2.1", "1.2", "010.0.0.1", "::ffff:1.2.3.4", "[2001:db8::1]", "fe80::1%eth0", "1..2", ":"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := parseAddress(text)
		if want, err := netip.ParseAddr(text); err == nil && (!ok || got != want.WithZone("").Unmap()) {
			t.Errorf("%q: got %v, %v, want %v", text, got, ok, want)
		}
		if ok {
			if again, err := netip.ParseAddr(string(appendAddress(nil, got))); again != got {
				t.Errorf("%v is written so that it reads as %v, %v", got, again, err)
			}
		}
	})
}

// BenchmarkLookup times one address: the lookup and the JSON of its result.
func BenchmarkLookup(b *testing.B) {
	const towns = 20000
	path := manyTowns(b, towns)
	for _, c := range []struct {
		name             string
		cache, towns, of int
	}{{"address-cached", 10000, 1000, 1}, {"record-cached", 10000, 1000, 256}, {"thrashing", 10000, towns, 256}, {"uncached", 0, towns, 256}} {
		b.Run(c.name, func(b *testing.B) {
			db := start(b, path, c.cache).Plugin.(*filter).db
			random, texts := rand.New(rand.NewPCG(1, 2)), make([]string, 1<<18)
			for i := range texts {
				town := random.IntN(c.towns)
				texts[i] = fmt.Sprintf("10.%d.%d.%d", town/256, town%256, random.IntN(c.of))
			}
			var arena event.Arena
			var d decoder
			var out []byte
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%512 == 0 {
					arena.Reset()
				}
				result, err := db.lookup(&arena, &d, texts[i%len(texts)])
				if result.IsNull() {
					b.Fatal("not found: ", err)
				}
				out = result.AppendJSON(out[:0])
			}
		})
	}
}
