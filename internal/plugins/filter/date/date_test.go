package date

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// reads is the case in which the JSON value t gives the timestamp want, or fails if that is empty.
func reads(formats, t, want string) plugintest.Case {
	result := fmt.Sprintf(`{"@timestamp":%q}`, want)
	if want == "" {
		result = fmt.Sprintf(`{"t":%s,"tags":["_dateparsefailure"]}`, t)
	}
	options := fmt.Sprintf(`{"match":["t",%s],"timezone":"Europe/Paris","remove_field":"t"}`, formats)
	return plugintest.One(formats+t, options, `{"t":`+t+`}`, result)
}

func TestFormats(t *testing.T) {
	plugintest.Filter(t, Spec(),
		reads(`"ISO8601"`, `"2020-06-07T08:09:10.123999"`, "2020-06-07T06:09:10.123Z"),
		reads(`"ISO8601"`, `2020`, ""),
		reads(`"ISO8601"`, `["2020-06-07"]`, ""),
		reads(`"dd/MM/yyyy","MM/dd/yyyy Z","MM/dd/yyyy"`, `"04/25/2020"`, "2020-04-24T22:00:00.000Z"),
		reads(`"UNIX"`, `1591517350`, "2020-06-07T08:09:10.000Z"),
		reads(`"UNIX"`, `"1591517350.25"`, "2020-06-07T08:09:10.250Z"),
		reads(`"UNIX"`, `"-1.5"`, "1969-12-31T23:59:59.500Z"),
		reads(`"UNIX"`, `"1."`, ""),
		reads(`"UNIX"`, `"2147483648"`, ""),
		reads(`"UNIX"`, `-9223372036854775807`, ""),
		reads(`"UNIX"`, `false`, ""),
		reads(`"UNIX","UNIX_MS"`, `"1591517350123"`, "2020-06-07T08:09:10.123Z"),
		reads(`"UNIX_MS"`, `1591517350123.7`, "2020-06-07T08:09:10.123Z"),
		reads(`"UNIX_MS"`, `"1591517350123.7"`, ""),
		reads(`"TAI64N"`, `"@400000005edca0b01dcd6500"`, "2020-06-07T08:09:10.500Z"),
		reads(`"TAI64N"`, `"@4000"`, ""),
	)
}

func TestOptions(t *testing.T) {
	plugintest.Filter(t, Spec(),
		plugintest.One("no field", `{"match":["t","UNIX"],"add_tag":"ok"}`, `{"t":null}`, `{"t":null}`),
		plugintest.One("target", `{"match":["t","UNIX"],"target":"[a][b]"}`,
			`{"t":1,"a":{"c":1}}`, `{"t":1,"a":{"c":1,"b":"1970-01-01T00:00:01.000Z"}}`),
		plugintest.One("target below text", `{"match":["t","UNIX"],"target":"[a][b]","tag_on_failure":["x","y"]}`,
			`{"t":1,"a":"s"}`, `{"t":1,"a":"s","tags":["x","y"]}`),
		plugintest.One("locale", `{"match":["t","d MMMM yyyy"],"locale":"pt_BR","timezone":"UTC","target":"t"}`,
			`{"t":"7 março 2020"}`, `{"t":"2020-03-07T00:00:00.000Z"}`),
		plugintest.One("unknown locale", `{"match":["t","d MMM yyyy"],"locale":"tlh","timezone":"UTC","target":"t"}`,
			`{"t":"7 Mar 2020"}`, `{"t":"2020-03-07T00:00:00.000Z"}`),
		plugintest.One("no year", `{"match":["t","MMM d"],"timezone":"UTC","target":"t"}`,
			`{"t":"Jun 7"}`, fmt.Sprintf(`{"t":"%d-06-07T00:00:00.000Z"}`, time.Now().Year())),
		plugintest.Case{
			Name:    "zone from the event",
			Options: `{"match":["t","ISO8601"],"timezone":"%{z}","target":"t"}`,
			In:      []string{`{"t":"2020","z":"Asia/Tokyo"}`, `{"t":"2020","z":"-02:00"}`, `{"t":"2020"}`},
			Want: []string{
				`{"t":"2019-12-31T15:00:00.000Z","z":"Asia/Tokyo"}`, `{"t":"2020-01-01T02:00:00.000Z","z":"-02:00"}`,
				`{"t":"2020","tags":["_dateparsefailure"]}`,
			},
		},
	)
}

func TestAnUnknownLocaleIsAWarning(t *testing.T) {
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"match":["t","MMM"],"locale":"english"}`)
	plugintest.WantProblem(t, problems, plugin.CodeSuspicious, `locale "english"`)
	if problems.Errors() > 0 {
		t.Error(problems)
	}
}

func TestProblems(t *testing.T) {
	for options, want := range map[string]string{
		`{"match":["t"]}`:                               "at least one format",
		`{"match":["[t","UNIX"]}`:                       "[t",
		`{"match":["t","ddTHH"]}`:                       "as in 'T'",
		`{"match":["t","ISO8601"],"timezone":"Mars/A"}`: `unknown time zone "Mars/A"`,
		`{"match":["t","ISO8601"],"target":""}`:         "target is empty",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, want)
	}
}

func TestDoesNotAllocate(t *testing.T) {
	options := `{"match":["t","UNIX","ISO8601","dd/MMM/yyyy:HH:mm:ss Z"]}`
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options))
	events := plugintest.Events(t, slices.Repeat([]string{`{"t":"17/May/2015:10:05:03 +0000"}`}, 100)...)
	if n := testing.AllocsPerRun(10, func() { w.Run(events) }); n >= 10 || w.Matched != 100 {
		t.Errorf("%v allocations for a batch in which %d of 100 matched", n, w.Matched)
	}
}
