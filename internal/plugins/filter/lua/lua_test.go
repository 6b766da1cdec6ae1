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
