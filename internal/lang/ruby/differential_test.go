//go:build services

package ruby_test

import (
	"errors"
	"flag"
	"log/slog"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
)

var (
	seed   = flag.Uint64("seed", 1, "of the generated code and events")
	rounds = flag.Int("rounds", 1500, "how many pieces of code each generator makes")
)

// forms use every method and operator of the evaluator, on the operands A and B.
var forms = strings.Split(`A + B;A - B;A * B;A / B;A % 3;A % -3;A.to_f % B;A.to_i % B;-A;!A;A == B;A != B;A < B;A <= B;A > B;A >= B;A && B;A || B;`+
	`A ? B : 0;A.nil?;A.inspect;A.to_s;A.to_s(2);A.to_a;A.to_i;A.to_i(16);A.to_i(8);A.to_f;A.abs;A.zero?;A.positive?;A.negative?;A.even?;A.odd?;`+
	`A.round;A.round(0);A.round(2);A.floor;A.ceil;A.between?(B, 5);A.to_i & B.to_i;A.to_i | B.to_i;A.to_i >> 2;A.to_i << 2;Integer(A);Float(A);`+
	`A.is_a?(Numeric);A.is_a?(Integer);A.is_a?(String);A.kind_of?(Hash);A.is_a?(TrueClass);A.is_a?(Time);(1..5).include?(A);(1.5...7).cover?(A);`+
	`A.upcase;A.downcase;A.capitalize;A.strip;A.lstrip;A.rstrip;A.chomp;A.chomp(B);A.delete_prefix(B);A.delete_suffix(B);A.start_with?(B);`+
	`A.end_with?('c', B);A.bytesize;A.ascii_only?;A.hex;A.chars;A.split;A.split(B);A.split(',', B);A.split(' ', B);A.split('', B);A.split(/,\s*/);`+
	`A.split(/(,)/, -1);A.rjust(5);A.ljust(7, B);A.tr('a-c,', 'XY');A.delete('a-b');A.delete('a');[1, 'a', 1.0].delete(A);A.sub(/\d/, B.to_s);`+
	`A.sub('a', 'b');A.gsub(/[a-z]*/, '<\0>');A.gsub(/(\w)/) { $1 + B.to_s };A.scan(/\w+/);A.scan(/(a)|(b)/);A =~ /b/;/B/i =~ A;A !~ /b/;`+
	`A.match?(/b/);/b/.match?(A);A.match(/(a)(x)?/);/(?<a>\w)(?<b>,)?/.match(A);A[/(\w)(\w)/, B];A[/\d+/];A[B];A[B, 1];A[1, B];A[1..2];A[1...-1];`+
	`A[-2..];A[2..1];A[0...0];A[:a];A.length;A.size;A.empty?;A.include?(B);A.key?(B);[1, 'a', nil].include?(A);A.keys;A.values;A.fetch(B);A.fetch(B, 0);`+
	`A.dig(B);A.dig('b', B);A.merge(B);A.push(B);A << [B];A.first;A.first(B);A.last;A.pop;A.join;A.join(B);A.reverse;A.compact;A.flatten;`+
	`A.captures;A.each { |x| x };A.each_pair { |k, v| k };A.each_with_index { |x, i| event.set("e#{i}", x) };A.map { |x| [x] };A.map { |k, v| v };`+
	`A.flat_map { |x| x };A.map(&:to_s);A.select { |x| x == B };A.select(&:nil?);A.reject { |k, v| v };A.find { |x| x != B };A.any?;A.all?;A.none?;`+
	`A.any? { |x| x == B };A.all? { |k, v| v };A.count;A.count { |x| x };A.inject(:+);A.inject(B) { |s, x| [s, x] };A.min;A.max;A.sum;`+
	`A.sum { |x| B };A.sort;A.uniq;[A, B].uniq;[A, B].sort;[A, B].max;[A, B].sum;A.transform_values(&:to_s);{A => 1, B => 2}.size;{A => B};`+
	`"#{A}-#{B}";format('%d|%5s|%-4x|', A, B, A);format('%+08.2f', A);'%04X %.2s' % A;A&.length;`+
	`(case A when B then 1 when 0..9 then 2 when /a/ then 3 when Array, nil then 4 end);[A].each { |x| x.times { |i| break } };`+
	`event.get(A);event.include?(A);event.remove(A);event.set(A, B);event.tag(A);event.set('tags', A);event.set('[a][b]', B);event.set('[a][1]', B);`+
	`event.get('[a][-1]');event.remove('[a][0]');event.include?('[a][a]');event.set('@metadata', A);event.set('@timestamp', A);event.sprintf('%{a}')`, ";")

// operands are the fields, and the values that only code can make.
var operands = []string{"event.get('a')", "event.get('b')", "'ab,'.match(/(?<a>a)(?<z>z)?/)", "(event.get('@timestamp') + 0.25)"}

func values(t *testing.T) []event.Value {
	all := parse(t, `[null,true,false,0,1,2,-1,-7,255,12345678901234567890,0.0,1.0,-2.5,2.675,1e20,"","a","abc"," a, b,,c ","12","0x1f","-1_0","\u0000a\u0000 b\u0000","1.5e2x",
		"ß É\n","\r\n","[h][x]","@metadata",[],[1,2.5,1],["b","a",null],[[1,2],["a",[3]]],{},{"a":1},{"a":1,"b":{"a":null}}]`).Items()
	for _, digits := range []string{"1.50", "-0.25", "200.0"} {
		d, _ := event.Decimal(digits)
		all = append(all, d)
	}
	return append(all, event.Unix(86400, 500_000_000))
}

func fill(form, a, b string) string {
	return regexp.MustCompile(`\b[AB]\b`).ReplaceAllStringFunc(form, func(name string) string { return map[string]string{"A": a, "B": b}[name] })
}

func start(t *testing.T, codes []string) (*child.Pool, []*child.Script) {
	pool, scripts := &child.Pool{Ruby: "ruby"}, make([]*child.Script, len(codes))
	for i, code := range codes {
		scripts[i] = &child.Script{Kind: child.Inline, Name: code, Code: code, Log: slog.New(slog.DiscardHandler), Timeout: time.Minute}
		pool.Add(scripts[i])
	}
	if err := pool.Open(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pool.Close)
	return pool, scripts
}

// alike is Equal, but for NaN and the spelling of decimals.
func alike(a, b event.Value) bool {
	if a.Kind() == event.KindFloat && b.Kind() == a.Kind() && math.IsNaN(a.Float()) {
		return math.IsNaN(b.Float())
	}
	if a.Object() == nil || b.Object() == nil {
		return a.Kind() == b.Kind() && a.String() == b.String()
	}
	for _, f := range a.Object().Fields() {
		if v, ok := b.Object().Get(f.Key); !ok || !alike(f.Value, v) {
			return false
		}
	}
	return a.Object().Len() == b.Object().Len()
}

// compare runs each piece of code that the evaluator accepts on both runtimes, on the events that
// inputs gives for it.
func compare(t *testing.T, codes []string, inputs func(code string) []*event.Event) {
	var accepted []string
	var machines []*ruby.Machine
	for _, code := range codes {
		if program, err := ruby.Compile(code, ruby.Options{}); err == nil {
			accepted, machines = append(accepted, code), append(machines, program.NewMachine())
		}
	}
	pool, scripts := start(t, accepted)
	runs, clean := 0, 0
	for i, code := range accepted {
		var jobs []child.Job
		var ours []child.Job
		for _, e := range inputs(code) {
			mine := e.Clone(nil)
			result, err := machines[i].Run(nil, mine)
			if raised := new(ruby.Exception); errors.As(err, &raised) && raised.Class == "LimitError" || quotientOfDecimals(code, e) {
				continue
			}
			jobs = append(jobs, child.Job{Script: scripts[i], Event: e.Clone(nil)})
			ours = append(ours, child.Job{Event: mine, Err: err, Cancelled: result.Cancelled, Value: e.Root().Value()})
		}
		pool.Run(t.Context(), nil, jobs)
		for k, want := range jobs {
			got := ours[k]
			want.Apply(nil)
			if runs++; want.Err == nil {
				clean++
			}
			if (got.Err == nil) != (want.Err == nil) || got.Cancelled != want.Cancelled || !alike(got.Event.Root().Value(), want.Event.Root().Value()) ||
				got.Event.Metadata().Len() != want.Event.Metadata().Len() {
				a, _ := got.Value.Object().Get("a")
				b, _ := got.Value.Object().Get("b")
				t.Errorf("%q with a=%s b=%s\n ours: %.200s %v\n ruby: %.200s %v", code, a, b, outcome(got.Event, got.Err), got.Err, outcome(want.Event, want.Err), want.Err)
				break
			}
		}
	}
	t.Logf("%d of %d pieces of code accepted; %d runs, %d without an exception", len(accepted), len(codes), runs, clean)
	if clean < runs/20 || len(accepted) < len(codes)/10 {
		t.Error("too little was compared")
	}
}

// quotientOfDecimals picks out the documented difference: how many digits a division keeps.
func quotientOfDecimals(code string, e *event.Event) bool {
	a, _ := e.Root().Get("a")
	b, _ := e.Root().Get("b")
	return strings.Contains(code, " / ") && (a.Kind() == event.KindDecimal || b.Kind() == event.KindDecimal)
}

func pairEvent(a, b event.Value) *event.Event {
	e := event.New(nil, event.Unix(1614834367, 89_000_000))
	e.Root().Set(nil, "a", a)
	e.Root().Set(nil, "b", b)
	return e
}

func TestCasesOnRealRuby(t *testing.T) {
	var codes []string
	for _, c := range cases {
		codes = append(codes, wrap(c[0]))
	}
	pool, scripts := start(t, codes)
	for i, c := range cases {
		jobs := []child.Job{{Script: scripts[i], Event: sampleEvent(t)}}
		pool.Run(t.Context(), nil, jobs)
		if jobs[0].Apply(nil); outcome(jobs[0].Event, jobs[0].Err) != c[1] {
			t.Errorf("%s\nruby: %s (%v)\nwant: %s", c[0], outcome(jobs[0].Event, jobs[0].Err), jobs[0].Err, c[1])
		}
	}
}

func TestEveryMethodOnEveryType(t *testing.T) {
	var codes []string
	for _, form := range forms {
		if _, err := ruby.Compile(fill(form, operands[0], operands[1]), ruby.Options{}); err != nil {
			t.Errorf("%s: %v", form, err)
		}
		for _, pair := range [][2]int{{0, 1}, {2, 1}, {3, 1}, {0, 2}, {0, 3}} {
			codes = append(codes, "event.set('out', ("+fill(form, operands[pair[0]], operands[pair[1]])+"))")
		}
	}
	all := values(t)
	choices := func(code, field string) []event.Value {
		if strings.Contains(code, "get('"+field) || strings.Contains(code, "'["+field) || strings.Contains(code, "%{"+field) {
			return all
		}
		return all[:1]
	}
	compare(t, codes, func(code string) (events []*event.Event) {
		for _, a := range choices(code, "a") {
			for _, b := range choices(code, "b") {
				events = append(events, pairEvent(a, b))
			}
		}
		return events
	})
}

func pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func TestGeneratedExpressions(t *testing.T) {
	r, all := rand.New(rand.NewPCG(*seed, 1)), values(t)
	var generate func(depth int) string
	generate = func(depth int) string {
		if depth == 0 {
			return pick(r, []string{operands[0], operands[0], operands[1], operands[1], "2", "'a'", "0.1", "[1, 'b']"})
		}
		return "(" + fill(pick(r, forms), generate(depth-1), generate(r.IntN(depth))) + ")"
	}
	var codes []string
	for range *rounds {
		codes = append(codes, "event.set('out', "+generate(2+r.IntN(2))+")")
	}
	compare(t, codes, func(string) (events []*event.Event) {
		for range 30 {
			events = append(events, pairEvent(pick(r, all), pick(r, all)))
		}
		return events
	})
}

func TestRounding(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 3))
	compare(t, []string{"event.set('out', [event.get('a').round(2), event.get('a').round(5), event.get('a').round, event.get('a').to_s])",
		"a = event.get('a'); event.set('out', format('%.2f %.1f %.0f %f', a, a, a, a))"}, func(string) (events []*event.Event) {
		for range 10 * *rounds {
			digits := r.Int64N(int64(math.Pow10(1+r.IntN(12))))*10 + 5*r.Int64N(2)
			events = append(events, pairEvent(event.Float(float64(digits)/math.Pow10(r.IntN(8))*float64(1-2*r.IntN(2))), event.Null()))
		}
		return events
	})
}

// Code with a token added, dropped or replaced must be refused, or else read as Ruby reads it.
func TestDamagedSyntax(t *testing.T) {
	r := rand.New(rand.NewPCG(*seed, 2))
	token := regexp.MustCompile(`\w+|'[^']*'|\s|.`)
	extra := strings.Split(" | |\n|;|(|)|[|]|{|}|-|+|*|/|%|!|?|:|=|,|.|&|<| if | unless | and | not | do | end| then | ? 1 : |x| x |1|'|\"|#|\\|..", "|")
	var codes []string
	for range 2 * *rounds {
		tokens := token.FindAllString(pick(r, cases)[0], -1)
		for range 1 + r.IntN(2) {
			i := r.IntN(len(tokens))
			tokens[i] = pick(r, []string{"", pick(r, extra), tokens[i] + pick(r, extra), tokens[i] + " ", tokens[i] + "\n"})
		}
		codes = append(codes, wrap(strings.Join(tokens, "")))
	}
	compare(t, codes, func(string) []*event.Event { return []*event.Event{sampleEvent(t)} })
}
