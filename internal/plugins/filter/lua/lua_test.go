package lua

import (
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func options(body, more string) string {
	return `{"call":"f","code":` + strconv.Quote("function f(tag, ts, r) "+body+" return 2, ts, r end") + more + `}`
}

func TestValuesComeBackWhole(t *testing.T) {
	const odd = `"id":9007199254740993,"list":[null,1,null],"none":[],"map":{}`
	plugintest.Filter(t, Spec(),
		plugintest.One("untouched", options("r.n = 1", ""), `{`+odd+`,"z":null}`, `{`+odd+`,"n":1,"z":null}`),
		plugintest.One("flb_null", options("r.a = nil r.b = flb_null", `,"enable_flb_null":true`), `{"a":null}`, `{"b":null}`),
		plugintest.One("text of numbers", options(`r.t = 1/3 .. "|" .. tostring(2^53) .. ("a"):gsub("a", "b") .. bit.tohex(-2, 2)`, ""), `{}`,
			`{"t":"0.33333333333333|9.007199254741e+15bfe"}`),
	)
}

// The second run gives the function the whole record, since it passes that to another.
func TestNamingOnlySomeKeysChangesNoResult(t *testing.T) {
	const fields = `{"a":1,"b":"x","whole":{"l":[2.0]},"n":{"m":0.5},"big":9007199254740993,"none":[]}`
	for body, named := range map[string]bool{
		`r.c = r.a + 1 r["b"] = nil r.n.k = r.b`: true, `r.a = nil r.a = 5 r.gone = r.never`: true, `if r.a then return 2, ts, {only = r.b} end`: true,
		`local b = r.b local r = {b = b} if b then return 2, ts, r end`: true, `do return 2, ts, {r, {n = 1}} end`: false,
		`for k in pairs(r) do r.a = k end`: false, `local k = "b" r.c = r[k]`: false, `local copy = r r.c = copy.b`: false, `r = {x = r.a}`: false,
		"\nfunction g() return 1, 2, r end r.c = select(3, g()).b": false, "\nlocal function g() return 1, 2, r end r.c = select(3, g()).b": false,
	} {
		var results [2]string
		for i, body := range []string{body, "type(r) " + body} {
			in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options(body, ""))
			program, statements, _ := compile("function f(tag, ts, r) "+body+" return 2, ts, r end", "code")
			if got := reachOf(statements, program.FunctionPrototypes[0]) != nil; got != (named && i == 0) {
				t.Errorf("%s gets only the keys that it names: %v", body, got)
			}
			for _, e := range plugintest.NewWorker(t, in).Run(plugintest.Events(t, fields)) {
				results[i] += plugintest.JSON(e)
			}
		}
		if results[0] != results[1] {
			t.Errorf("%s gives %s, and with the whole record %s", body, results[0], results[1])
		}
	}
}

func TestAFailureCostsOnlyItsOwnRecord(t *testing.T) {
	const bounds = `,"timeout":"20ms","max_memory":"8mb"`
	for body, more := range map[string]string{
		`r.a = nil .. "x"`: "", `r.self = r`: "", `os.exit(1)`: "", `local function g() return g() + 1 end g()`: "",
		`while true do pcall(function() while true do end end) end`: bounds,
		`coroutine.wrap(function() while true do end end)()`:        bounds,
		`local s = "x" while true do s = s .. s end`:                `,"max_memory":"8mb","timeout":"1h"`,
		`local t = {} while true do t[#t+1] = {} end`:               `,"max_memory":"8mb","timeout":"1h"`,
		`("a"):rep(99):find(("a*"):rep(30) .. "b")`:                 bounds,
		`("a"):rep(1e5):gsub(".", ("%0"):rep(1e5))`:                 `,"max_memory":"1mb","timeout":"1h"`,
		`r.a = string.rep("x", 1e12)`:                               "",
	} {
		in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options("r.seen = true if r.bad then "+body+" end", more))
		got := plugintest.NewWorker(t, in).Run(plugintest.Events(t, `{"bad":1}`, `{}`))
		plugintest.WantEvents(t, got, `{"bad":1}`, `{"seen":true}`)
	}
}

func TestCheckFindsWhatWouldStopTheStart(t *testing.T) {
	for options, want := range map[string]string{
		options("r.a = = 1", ""): "line:1", `{"call":"g","code":"function f() end"}`: `no global function "g"`,
		`{"call":"f","code":"error('no')"}`: "no", `{"call":"f"}`: "either script or code",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, want)
	}
}

func TestAScriptThatNamesNoFileCannotReachOne(t *testing.T) {
	plugintest.Filter(t, Spec(), plugintest.One("hidden", options(strings.ReplaceAll(`r.io = type(_G['i'..'o']) r.run = type(os['execute'])`, "'", `"`), ""), `{}`, `{"io":"nil","run":"nil"}`))
}

func BenchmarkCall(b *testing.B) {
	plugintest.BenchmarkFilter(b, Spec(), options(`r.failed = r.status >= 500 r.section = r.path:match("^/([^/]+)") r.agent = nil`, ""),
		`{"level":"info","message":"served","client":"192.0.2.1","method":"GET","path":"/shop/cart","status":200,"agent":"curl"}`,
		`{"log":"served","path":"/a/b","status":503,"took":0.25,"kubernetes":{"pod_name":"cart-1","namespace_name":"shop","labels":{"app":"cart"}}}`)
}
