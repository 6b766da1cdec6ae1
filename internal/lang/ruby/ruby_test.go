package ruby_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/lang/ruby"
)

func compile(t testing.TB, code string, o ruby.Options) *ruby.Machine {
	t.Helper()
	program, err := ruby.Compile(code, o)
	if err != nil {
		t.Fatalf("%s: %v at %d", code, err, err.Offset)
	}
	return program.NewMachine()
}

func TestCases(t *testing.T) {
	for _, c := range cases {
		e := sampleEvent(t)
		_, err := compile(t, wrap(c[0]), ruby.Options{}).Run(nil, e)
		if got := outcome(e, err); got != c[1] {
			t.Errorf("%s\n got: %s (%v)\nwant: %s", c[0], got, err, c[1])
		}
	}
}

func TestLeaving(t *testing.T) {
	for _, code := range []string{"return", "next unless nil", "[1].each { |v| return if v }", "while true do return end", "nil or return"} {
		e := sampleEvent(t)
		result, err := compile(t, "event.cancel\n"+code+"\nevent.tag('late')", ruby.Options{}).Run(nil, e)
		if err != nil || !result.Cancelled || e.HasTag("late") {
			t.Errorf("%s: %+v, %v, %s", code, result, err, e.AppendJSON(nil))
		}
	}
}

// The ¡ marks the place of the error.
func TestRefusals(t *testing.T) {
	for code, want := range map[string]string{
		"¡@n += 1":                            "instance variable `@n`",
		"x = ¡Time.now":                       "constant `Time`",
		"event.get('s').¡upcase!":             "method `upcase!`",
		"event.get('s') ¡<< 'x'":              "could be a string",
		"s = []; s = 'a'; s¡[0] = 'b'":        "could be a string",
		"[1].¡each":                           "without a block",
		"x = ¡:sym":                           "symbol",
		"x = ¡/a/":                            "regular expression as a value",
		"¡/(?<v>a)/ =~ 'a'":                   "named groups",
		"(event.get('a')¡..3).each { |i| i }": "other than integers",
		"1.size ¡-1":                          "",
		"x = 1 ¡rescue 2":                     "`rescue`",
		"x = (¡return)":                       "inside a value",
		"format(¡'%e', 1)":                    "this format",
		"x = ¡'abc":                           "never closed",
		"if true¡":                            "ends here",
		"'a' =~ ¡/(/":                         "regular expression",
	} {
		at := strings.Index(code, "¡")
		_, err := ruby.Compile(strings.Replace(code, "¡", "", 1), ruby.Options{})
		if err == nil || !strings.Contains(err.Error(), want) || want != "" && err.Offset != at {
			t.Errorf("%s: %#v", code, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, code := range []string{"while true do end", "'x' * 10000000000", "a = []; a[4000000000] = 1", "n = 3; n *= n while true",
		"a = []; a << a; event.set('a', a)", "a = []; a << a; a == a", "h = {}; h['h'] = h; h.to_s"} {
		_, err := compile(t, code, ruby.Options{}).Run(nil, sampleEvent(t))
		if raised := new(ruby.Exception); !errors.As(err, &raised) || raised.Class != "LimitError" {
			t.Errorf("%s: %v", code, err)
		}
	}
	for _, code := range []string{strings.Repeat("(", 1e5), strings.Repeat("!", 1e5), "1" + strings.Repeat("+1", 1e5), "1" + strings.Repeat(".abs", 1e5)} {
		if _, err := ruby.Compile(code, ruby.Options{}); err == nil || !strings.Contains(err.Lacks, "nested") {
			t.Errorf("%.20s: %v", code, err)
		}
	}
}

func TestSimpleExpressionsDoNotAllocate(t *testing.T) {
	e := sampleEvent(t)
	for _, code := range []string{"v = event['[n]'] && v ? v > 3 : false", "event.get('s').start_with?('H') && event.get('[h][a]') + 1 == 2",
		"event.get('s') =~ /W\\w+/", "event.get('n').to_f.between?(1, 9.5)", "[5, 7].include?(event.get('n'))", "event.get('l').include?(2)"} {
		m := compile(t, code, ruby.Options{Predicate: true})
		if n := testing.AllocsPerRun(100, func() {
			if result, err := m.Run(nil, e); !result.Truthy {
				t.Fatalf("%s is false: %v", code, err)
			}
		}); n > 0 {
			t.Errorf("%s allocates %v times", code, n)
		}
	}
}

func FuzzCompileAndRun(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0], false)
	}
	f.Add("v = event['n'] && v ? v > 3 : false", true)
	f.Fuzz(func(t *testing.T, code string, predicate bool) {
		program, err := ruby.Compile(code, ruby.Options{Predicate: predicate})
		if err != nil {
			if err.Offset < 0 || err.Offset > len(code) || err.Error() == "" {
				t.Fatalf("%#v", err)
			}
			return
		}
		e := sampleEvent(t)
		before := string(e.AppendJSON(nil))
		if _, _ = program.NewMachine().Run(nil, e); predicate && string(e.AppendJSON(nil)) != before {
			t.Fatal("a predicate changed the event")
		}
	})
}
