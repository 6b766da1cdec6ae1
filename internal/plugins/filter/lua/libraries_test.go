package lua

import (
	"strconv"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestLibrariesGiveWhatLuaJITGives(t *testing.T) {
	for expression, want := range map[string]string{
		`string.format("%.2f %g %u %x %s", "1.5", 1234567.8, 3, -1, 1/3)`:              "1.50 1.23457e+06 3 ffffffffffffffff 0.33333333333333",
		`string.format("%05d|%-4s|%s|%%|%q", 42, "é", nil, 'a"')`:                      `00042|é  |nil|%|"a\""`,
		`pcall(string.format, "%d", nil) or "error"`:                                   "error",
		`os.date("!%a %e %j %x %T", 1709600523)`:                                       "Tue  5 065 03/05/24 01:02:03",
		`os.date("!*t", 1709600523).yday`:                                              "65",
		`"045" / 1000, tonumber("1e3"), tonumber("-0x10"), 1/0`:                        "0.045,1000,-16,inf",
		`tostring(tonumber("1_0")), math.log(8, 2), 1/3`:                               "nil,3,0.33333333333333",
		`("é a"):upper(), ("ab"):rep(2, "-"), ("abc"):byte()`:                          "é A,ab-ab,97",
		`"\x41\u{e9}\\x41", [["\x41"]]`:                                                `Aé\x41,"\x41"`,
		`("a-b.c d"):match("[%w-.]+"), ("a-b_c"):match("[a-z-_]+")`:                    "a-b.c,a-b_c",
		`("THE quick"):gsub("%f[%w]%w+", "%0%.")`:                                      "THE. quick.,2",
		`("a,,b"):gsub("[^,]*", 5)`:                                                    "55,5,55,5",
		`("$a $b"):gsub("%$(%w)", {a = 1})`:                                            "1 $b,2",
		`("aaa"):gsub("^a", string.upper)`:                                             "Aaa,1",
		`("x f(a(b)) 'q' "):find("(%b()) (['])(.-)%2()")`:                              "4,13,(a(b)),',q,14",
		`("a.b"):find(".", -2, true)`:                                                  "2,2",
		`("k=v, a=b"):gmatch("(%w+)=(%w?)")()`:                                         "k,v",
		`("abc"):sub("2"), ("abc"):sub(-2, 9), ("abc"):sub(3, 1), ("abc"):sub(-9, -3)`: "bc,bc,,a",
		`table.unpack(table.move({1, 2, 3}, 1, 2, 2))`:                                 "1,1,2",
		`load("return 5")(), select(2, xpcall(math.max, print, 3, 4))`:                 "5,4",
		"'a\\z \n  b', '\\\\z c'":                                                      `ab,\z c`,
		`tostring(("a"):match("b"))`:                                                   "nil",
	} {
		plugintest.Filter(t, Spec(),
			plugintest.One(expression, options(`r.v = table.concat({`+expression+`}, ",")`, ""), `{}`, `{"v":`+strconv.Quote(want)+`}`))
	}
}

func TestAnArrayThatIsEmptiedStaysAnArray(t *testing.T) {
	plugintest.Filter(t, Spec(), plugintest.One("remove", options("table.remove(r.l)", ""), `{"l":[1]}`, `{"l":[]}`))
}

func TestOnlyComputedFloatsAreRounded(t *testing.T) {
	plugintest.Filter(t, Spec(), plugintest.One("sum", options("r.b = 0.1 + 0.2 r.f = print", ""),
		`{"a":0.30000000000000004}`, `{"a":0.30000000000000004,"b":0.3}`))
}

func FuzzPatterns(f *testing.F) {
	f.Add("a(b)c", "%f[%w](.-)%b()[^%]a-]?()%1$")
	f.Fuzz(func(t *testing.T, text, pattern string) {
		const body = `local ok, err = pcall(string.gsub, r.t, r.p, "%1") r.t, r.p, r.crashed = nil, nil, not ok and err:find("runtime error") ~= nil`
		e := plugintest.Events(t, `{}`)
		e[0].Root().Set(nil, "t", event.String(text[:min(len(text), 12)]))
		e[0].Root().Set(nil, "p", event.String(pattern[:min(len(pattern), 30)]))
		in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options(body, ""))
		plugintest.WantEvents(t, plugintest.NewWorker(t, in).Run(e), `{"crashed":false}`)
	})
}
