package ruby_test

import (
	"testing"

	"github.com/sluice/sluice/event"
)

const raises = "raises"

// cases are code, and its value as inspect writes it. The tests with the services tag hold a real
// ruby to the same values.
var cases = [][2]string{
	{`[-7 / 2, -7 % 2, 7 / 2.0, 7 % -2, -2.abs, 1024**2, - 3 + 1]`, `[-4, 1, 3.5, -1, 2, 1048576, -2]`},
	{`9223372036854775807 + 1`, `9223372036854775808`},
	{`[0x1f, 0b11, 017, 1_000, 1e3, 2.5e-1]`, `[31, 3, 15, 1000, 1000.0, 0.25]`},
	{`[2.675.round(2), 2.5.round, -2.5.round, 5.015.round(2), 1.5.floor, -1.5.ceil]`, `[2.68, 3, -3, 5.02, 1, -1]`},
	{`n = event.get('n').to_i; [n & 4, n >> 1, n | 8, n << 62]`, `[4, 3, 15, 32281802128991715328]`},
	{`[event.get('d') * 2, event.get('d') + 0.25, event.get('d') > 1, event.get('d').round]`, `[0.3e1, 0.175e1, true, 2]`},
	{`1 / 0`, raises},
	{`event.get('missing').length`, raises},
	{`event.get('missing')&.length || 'none'`, `"none"`},
	{`event.get('s') + 1`, raises},
	{`event.get('[a')`, raises},
	{`event.set('@timestamp', event.get('@timestamp') + 1)`, raises},
	{`event.set('t', event.get('@timestamp') + 1.5); event.get('t') - event.get('@timestamp')`, `1.5`},
	{`s = event.get('s'); [s.length, s.bytesize, s[1], s[0..2], s[-2, 2], s[20], s[6..], s[/l+/]]`, `[11, 12, "é", "Hél", "ld", nil, "World", "ll"]`},
	{`'  Big  Red '.strip.downcase.tr(' ', '_').sub(/_+/, '-').reverse`, `"der-gib"`},
	{`'a1 b20'.gsub(/\d+/) { |d| "<#{d.to_i * 2}>" }`, `"a<2> b<40>"`},
	{`['ab'.gsub(/(a)(b)/, '\2\1'), 'a.b'.gsub('.', "\\\\"), 'ab'.gsub(//, '-'), 'k=v'.sub(/(\w)=/) { $1.upcase }]`, `["ba", "a\\b", "-a-b-", "Kv"]`},
	{`['a=1 b=2'.scan(/(\w)=(\d)/), ' a  b '.split, 'a,b,,'.split(','), 'a,b,,'.split(',', -1), 'a:b:c'.split(/:/, 2)]`,
		`[[["a", "1"], ["b", "2"]], ["a", "b"], ["a", "b"], ["a", "b", "", ""], ["a", "b:c"]]`},
	{`if (m = /(?<k>\w+):(?<v>\d+)/.match('port:80')) then [m[:k], m['v'], m[0], m.captures] end`, `["port", "80", "port:80", ["port", "80"]]`},
	{`x = $1.to_i if 'took 45ms' =~ %r{took (\d+)}; x`, `45`},
	{`[format('%05d|%.2f|%x|%-3s|', 42, 3.14159, 255, 'a'), '%d%%' % 5, '7'.rjust(3, '0'), '1f'.to_i(16), 5.to_s(2)]`, `["00042|3.14|ff|a  |", "5%", "007", 31, "101"]`},
	{`Integer('1x')`, raises},
	{"[204, 410, 'x', nil, 'y'].map do |v|\n case v\n when 200..299 then 1\n when 404, 410 then 2\n when /y/; 5\n when String\n 3\n else 4\n end\nend", `[1, 2, 3, 4, 5]`},
	{`l = event.get('l'); [l.sum, l.min, l.max, l.uniq.sort, l.inject(:*), l.first, l.last, l - [3], l[1..-2]]`, `[9, 1, 3, [1, 2, 3], 18, 3, 2, [1, 2], [1, 3]]`},
	{`[[0.1, 0.2, 0.3].sum, [1, 1.0].uniq, [nil, [1, [2]]].flatten.compact.join('-')]`, `[0.6, [1, 1.0], "1-2"]`},
	{`event.get('l').push(9); event.get('l').size`, `4`},
	{`h = {}; event.get('l').each { |v| h[v] ||= 0; h[v] += 1 }; h.to_s`, `"{3=>2, 1=>1, 2=>1}"`},
	{`h = {}; 40.times { |i| h["k#{i}"] = i }; h.each { |k, v| h.delete(k) if v > 1 }; h['k9'] = 0; h.keys`, `["k0", "k1", "k9"]`},
	{`h = {'a' => 1}; h.each { |k, v| h['b'] = 2 }`, raises},
	{`h = event.get('h'); [h.select { |k, v| v }, h.map { |k, v| k }, h.dig('b', 'c'), h.fetch('z', 0), h.compact.size]`,
		`[{"a"=>1, "b"=>{"c"=>2}}, ["a", "b", "n"], 2, 0, 2]`},
	{`a, b, c = 'x y'.split(' '); a, b = b, a; [a, b, c]`, `["y", "x", nil]`},
	{`out = []; for i in 1..5 do next if i == 2; break if i > 3; out << i end; out + [i]`, `[1, 3, 4]`},
	{"i = 0\nwhile true\n i += 1\n next if i < 3\n break\nend\ni += 1 until i > 5\ni", `6`},
	{`[1, 2].map { |v| x = v if v == 1; x }`, `[1, nil]`},
	{`[1, 2, 3].each { |v| break v * 10 if v == 2 }`, `20`},
	{`event.tag 'x' unless event.include? 'nope' or not true; event.set 'k', %w[a b]; [event.get('tags'), event.remove('k')]`, `[["x"], ["a", "b"]]`},
	{"event.get('s') # a comment\n  .upcase\n  .start_with?('X', 'HÉ')", `true`},
	{`event.sprintf('%{n} %{l} %{nope} %{+yyyy}')`, `"7 3,1,3,2 %{nope} 2021"`},
	{`event.set('[@metadata][k]', 1); event.to_hash_with_metadata.keys.select { |k| k.start_with?('@') }.sort`, `["@metadata", "@timestamp", "@version"]`},
}

const sample = `{"s":"Héllo World","n":7,"l":[3,1,3,2],"h":{"a":1,"b":{"c":2},"n":null}}`

// wrap makes code leave its value in the field out.
func wrap(code string) string { return "event.set('out', [0].map {\n" + code + "\n}[0])" }

func outcome(e *event.Event, err error) string {
	if err != nil {
		return raises
	}
	v, _ := e.Root().Get("out")
	return v.String()
}

func parse(t testing.TB, json string) event.Value {
	v, err := new(event.JSONDecoder).Parse(nil, json)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func sampleEvent(t testing.TB) *event.Event {
	e := event.FromObject(nil, parse(t, sample).Object(), event.Unix(1614834367, 89_000_000))
	d, _ := event.Decimal("1.50")
	e.Root().Set(nil, "d", d)
	return e
}
