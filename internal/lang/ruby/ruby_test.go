package ruby

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
)

func machine(t testing.TB, source Source) *Machine {
	t.Helper()
	program, err := Compile(source, Options{})
	if err != nil {
		t.Fatalf("%s: %v at %d", source.Code, err, err.Offset)
	}
	return program.NewMachine()
}

func field(e *event.Event, key string) string {
	v, _ := e.Root().Get(key)
	return v.String()
}

func TestLeaving(t *testing.T) {
	for _, code := range []string{"return", "next unless nil", "[1].each { |v| return if v }", "while true do return end", "nil or return", "x = [(return)]"} {
		e := sampleEvent(t)
		result, err := machine(t, Source{Code: "event.cancel\n" + code + "\nevent.tag('late')"}).Run(nil, e, nil)
		if err != nil || !result.Cancelled || e.HasTag("late") {
			t.Errorf("%s: %+v, %v, %s", code, result, err, e.AppendJSON(nil))
		}
	}
}

// JRuby lacks these, or has them only with Logstash's gems.
func TestWhatConfigsExpect(t *testing.T) {
	for code, want := range map[string]string{
		`[URI.escape('a b/é'), URI.encode('a&b', '&'), URI.unescape('a%20b+'), URI.decode('%C3%A9')]`:                                      `["a%20b/%C3%A9", "a%26b", "a b+", "é"]`,
		`u = Addressable::URI.parse('http://u@example.org/a b/c.tar.gz;v?x=1+2&y#f'); [u.user, u.host, u.port, u.extname, u.query_values]`: `["u", "example.org", nil, ".gz", {"x"=>"1 2", "y"=>nil}]`,
		`Addressable::URI.parse('http://a b/')`:             "raises Addressable::URI::InvalidURIError",
		`Socket.sockaddr_in(80, 'a.invalid')`:               "raises SocketError",
		`event.sprintf('%{l} %{+yyyy}')`:                    `"3,1,3,2 2021"`,
		`def down(n) = down(n + 1); down(0)`:                "raises SystemStackError",
		`event.send(:initialize, 'a' => 1); event.get('s')`: "nil",
	} {
		if got := outcome(t, wrap(code)); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", code, got, want)
		}
	}
}

// The ¡ marks the place of the error.
func TestRefusals(t *testing.T) {
	for code, want := range map[string]string{
		"x = ¡Thread.new { }":             "constant `Thread`",
		"File.¡write('a', '')":            "`File.write`",
		"event.get('s').¡crypt('x')":      "method `crypt`",
		"[1].each(&¡:object_id)":          "method `object_id`",
		"require ¡'net/http'":             "library `net/http`",
		"¡system('ls')":                   "`system`",
		"¡`ls`":                           "backquotes",
		"1.send(¡event.get('s'))":         "computed name",
		"'a'.encode(¡'Shift_JIS')":        "this encoding",
		"[1].pack(¡'w')":                  "this format",
		"'a'.lines(¡other: 1)":            "this option",
		"a = URI('a'); a ¡- a":            "`-` of URI",
		"¡class Mine < Hash; end":         "subclass of `Hash`",
		"case 1\n¡in Integer then 1\nend": "pattern matching",
		"¡$0":                             "`$0`",
		"x = ¡'abc":                       "never closed",
		"if true¡":                        "ends here",
		"'a' =~ ¡/(/":                     "regular expression",
		"¡def method_missing(name) = 1":   "`method_missing`",
	} {
		_, err := Compile(Source{Code: strings.Replace(code, "¡", "", 1)}, Options{})
		if at := strings.Index(code, "¡"); err == nil || !strings.Contains(err.Error(), want) || err.Offset < at-1 || err.Offset > at+len("other: ") {
			t.Errorf("%s: %#v", code, err)
		}
	}
}

func TestConfinedCodeReadsNothingOfTheMachine(t *testing.T) {
	for _, code := range []string{"ENV['PATH']", "File.read('testdata/forms')", "Dir.glob('*')", "Socket.gethostname", "e = ENV; e.fetch('PATH')",
		"f = File; f.send(:read, 'testdata/forms')", "f = File; f.open('testdata/forms')"} {
		if program, refusal := Compile(Source{Code: code}, Options{Confined: true}); refusal == nil {
			if _, err := program.NewMachine().Run(nil, sampleEvent(t), nil); err == nil {
				t.Errorf("%s ran", code)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for _, code := range []string{"begin; loop { }; rescue Exception; retry; end", "'x' * 10000000000", "a = []; a[4000000000] = 1",
		"n = 3; n *= n while true", "2 ** 10 ** 9", "s = 'ab'; loop { s << s }", "(1..).to_a", "'a'.ljust(1 << 40)", "'%999999999d' % 1",
		"a = []; a << a; event.set('a', a)", "a = []; a << a; a == a", "h = {}; h['h'] = h; h.to_s", "a = [1]; a.each { a << 1 }",
		"s = 'x' * 1000000; loop { new_event_block.call(LogStash::Event.new('a' => s)) }"} {
		program, _ := Compile(Source{Code: code}, Options{EventBytes: 2 << 20})
		_, err := program.NewMachine().Run(nil, sampleEvent(t), nil)
		if raised, ok := errors.AsType[*Exception](err); !ok || raised.Class != limitError {
			t.Errorf("%s: %v", code, err)
		}
	}
	for _, part := range []string{"(", "!", "[", "{a=>", `"#{`, "-", "a=", "not ", "->{", "1+", "1.abs.", "if ", "a ", "1?", "def a;"} {
		if _, err := Compile(Source{Code: strings.Repeat(part, 1e4) + "1"}, Options{}); err == nil {
			t.Errorf("%s is accepted at any depth", part)
		}
	}
}

func TestSimpleExpressionsDoNotAllocate(t *testing.T) {
	e := sampleEvent(t)
	for _, code := range []string{"v = event['[n]'] && v ? v > 3 : false", "event.get('s').start_with?('H') && event.get('[h][a]') + 1 == 2",
		"event.get('s') =~ /W\\w+/", "event.get('n').between?(1, 9.5)", "5.then { |n| n > 1 }"} {
		m := machine(t, Source{Role: Predicate, Code: code})
		if n := testing.AllocsPerRun(100, func() {
			if result, err := m.Run(nil, e, nil); !result.Truthy {
				t.Fatalf("%s is false: %v", code, err)
			}
		}); n > 0 {
			t.Errorf("%s allocates %v times", code, n)
		}
	}
}

// Each piece of code counts in another way. Run this with the race detector too.
func TestWorkersShareState(t *testing.T) {
	const workers, each = 4, 200
	for init, code := range map[string]string{
		"@n = 0": "@n = @n + 1", "n = 0": "n += 1", "$n = 0": "$n += 1", "@@n = 0": "@@n += 1", "N = []": "N.push(1).size",
		"@h = Hash.new(0)": "h = @h; h[:n] += 1", "@s = ''": "(@s << 'x').size", "@set = Set.new": "(@set << Object.new).size",
		"n = 0; @up = -> { n += 1 }": "@up.call", "@lists = Set[[]]": "(@lists.first << 1).size",
	} {
		program := machine(t, Source{Init: init, Code: "event.set('n', (" + code + "))"}).program
		var seen sync.Map
		var running sync.WaitGroup
		for range workers {
			running.Go(func() {
				m := program.NewMachine()
				for range each {
					e := event.New(nil, event.Now())
					_, err := m.Run(nil, e, nil)
					if _, twice := seen.LoadOrStore(field(e, "n"), true); twice || err != nil {
						t.Errorf("%s: %s again (%v)", code, field(e, "n"), err)
						return
					}
				}
			})
		}
		running.Wait()
		if _, ok := seen.Load(fmt.Sprint(workers * each)); !ok || !program.Serial() {
			t.Errorf("%s did not count every event", code)
		}
	}
}

func TestCodeThatOnlyReadsStaysParallel(t *testing.T) {
	m := machine(t, Source{Init: "@names = (1..50).to_h { |i| [i, i.to_s] }; @net = IPAddr.new('10.0.0.0/8')",
		Code: "def name(n) = @names[n]\n@names.each { }; copy = @names.dup; copy.clear; event.set('out', name(event.get('n')) + '!')"})
	for range 2 {
		e := sampleEvent(t)
		if _, err := m.Run(nil, e, nil); field(e, "out") != `"7!"` || m.program.Serial() {
			t.Errorf("%s, %v, serial: %v", field(e, "out"), err, m.program.Serial())
		}
	}
}

func TestWhatIsKeptLeavesEarlierEventsAlone(t *testing.T) {
	m := machine(t, Source{Code: "if @last then @last.set('n', 0); @text << '!'; event.set('out', [@last.get('s'), @text]) end; @last = event; @text = event.get('s')"})
	first, second := sampleEvent(t), sampleEvent(t)
	for _, e := range []*event.Event{first, second} {
		if _, err := m.Run(nil, e, nil); err != nil {
			t.Fatal(err)
		}
	}
	if field(first, "n") != "7" || field(first, "s") != `"Héllo World"` || field(second, "out") != `["Héllo World", "Héllo World!"]` {
		t.Errorf("%s\n%s", first.AppendJSON(nil), second.AppendJSON(nil))
	}
}

func FuzzCompileAndRun(f *testing.F) {
	for _, c := range examples(f) {
		f.Add(c.code, false)
	}
	f.Add("v = event['n'] && v ? v > 3 : false", true)
	f.Fuzz(func(t *testing.T, code string, predicate bool) {
		source := Source{Code: code}
		if predicate {
			source.Role = Predicate
		}
		program, refusal := Compile(source, Options{EventBytes: 1 << 16, Confined: true})
		if refusal != nil {
			if refusal.Offset < 0 || refusal.Offset > len(code) || refusal.Error() == "" {
				t.Fatalf("%#v", refusal)
			}
			return
		}
		e := sampleEvent(t)
		before := string(e.AppendJSON(nil))
		_, err := program.NewMachine().Run(nil, e, nil)
		if raised, ok := errors.AsType[*Exception](err); ok && raised.Class == internalError {
			t.Fatal(err)
		}
		if predicate && string(e.AppendJSON(nil)) != before {
			t.Fatal("a predicate changed the event")
		}
	})
}

func FuzzUndump(f *testing.F) {
	f.Add("\x04\b{\a:\x06a[\bi\x06f\b1.5I\"\x06x\x06:\x06ET;\x06o:\bSet\x06:\n@hash}\x06@\bTF")
	f.Fuzz(func(t *testing.T, data string) {
		_, err := Undump(data)
		if raised, ok := errors.AsType[*Exception](err); ok && raised.Class == internalError {
			t.Fatal(err)
		}
	})
}
