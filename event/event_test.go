package event

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

func eventOf(t testing.TB, json string) *Event {
	return Restore(new(Arena), parse(t, json).Object(), nil)
}

func jsonOf(e *Event) string { return string(e.AppendJSON(nil)) }

func TestParsePath(t *testing.T) {
	for ref, want := range map[string][]string{
		"a.b": {"a.b"}, "": {""}, "[a][b c]": {"a", "b c"}, "[[a][b]][c]": {"a", "b", "c"},
		"a[0]": nil, "[a": nil, "[a]b": nil, "[]": nil, "a]": nil, "[a[b]]": nil,
	} {
		if p, err := ParsePath(ref); !slices.Equal(p.Keys(), want) || (err != nil) != (want == nil) {
			t.Errorf("%q gives %q, %v", ref, p.Keys(), err)
		}
	}
}

func FuzzPath(f *testing.F) {
	f.Add("[[a][l]][-1]")
	f.Add("[@metadata][k]")
	f.Fuzz(func(t *testing.T, ref string) {
		p, err := ParsePath(ref)
		if err != nil {
			return
		}
		if again, err := ParsePath(p.Join().String()); ref != "" && (err != nil || !again.Equal(p)) {
			t.Fatalf("%q does not survive being spelled as %q", ref, p.Join())
		}
		shared := parse(t, `{"a":{"l":[1,{"k":2}]},"s":"x"}`).Freeze()
		e := Restore(nil, shared.Object(), nil)
		_ = e.Set(p, Int(7))
		e.Remove(p)
		if got := shared.String(); got != `{"a"=>{"l"=>[1, {"k"=>2}]}, "s"=>"x"}` {
			t.Fatalf("%q changed a frozen value to %s", ref, got)
		}
	})
}

func TestSet(t *testing.T) {
	for _, c := range []struct{ in, ref, want string }{
		{`{}`, "[a][b][c]", `{"a":{"b":{"c":7}}}`},
		{`{"l":[1]}`, "[l][3]", `{"l":[1,null,null,7]}`},
		{`{"l":[1,2]}`, "[l][-1]", `{"l":[1,7]}`},
		{`{"l":[1]}`, "[l][1][k]", `{"l":[1,{"k":7}]}`},
		{`{"l":[1]}`, "[l][k]", `{"l":[1]}`},
		{`{"l":[1]}`, "[l][-2]", ""},
		{`{"l":[1]}`, "[l][2000000000]", ""},
		{`{"s":"x"}`, "[s][k]", ""},
		{`{}`, "tags", ""},
		{`{}`, "@timestamp", ""},
		{`{}`, "@metadata", ""},
	} {
		e := eventOf(t, c.in)
		if err := e.Set(MustPath(c.ref), Int(7)); (err != nil) != (c.want == "") || err == nil && jsonOf(e) != c.want {
			t.Errorf("set %s on %s gives %s, %v", c.ref, c.in, jsonOf(e), err)
		}
	}
}

func TestCloneSharesNothingMutable(t *testing.T) {
	const in = `{"o":{"l":[{"k":1}]},"tags":["a"]}`
	e := eventOf(t, in)
	meta := MustPath("[@metadata][m]")
	err := e.Set(meta, Int(1))
	c := e.Clone(new(Arena))
	c.Tag("b")
	if err := errors.Join(err, c.Set(MustPath("[o][l][0][k]"), Int(2)), c.Append(MustPath("[o][l]"), Int(3)), c.Set(meta, Int(2))); err != nil {
		t.Fatal(err)
	}
	if m, _ := e.Get(meta); jsonOf(e) != in || !Equal(m, Int(1)) || jsonOf(c) != `{"o":{"l":[{"k":2},3]},"tags":["a","b"]}` {
		t.Errorf("original %s (%v), clone %s", jsonOf(e), m, jsonOf(c))
	}
}

func TestWideEventFindsEveryFieldAfterRemovals(t *testing.T) {
	e := eventOf(t, `{}`)
	for i := range 1000 {
		if err := e.SetRef(fmt.Sprint("k", i), Int(int64(i))); err != nil {
			t.Fatal(err)
		}
	}
	for i := 0; i < 1000; i += 3 {
		e.Remove(PathOf(fmt.Sprint("k", i)))
	}
	for i := range 1000 {
		if v, ok := e.Get(PathOf(fmt.Sprint("k", i))); ok == (i%3 == 0) || ok && !Equal(v, Int(int64(i))) {
			t.Fatalf("k%d is %v, %v", i, v, ok)
		}
	}
}

func TestFromObjectKeepsWhatItCannotUse(t *testing.T) {
	e := FromObject(nil, parse(t, `{"@timestamp":5,"@metadata":"m","tags":{"k":1}}`).Object(), Unix(0, 0))
	const want = `{"@timestamp":"1970-01-01T00:00:00.000Z","tags":["_tagsparsefailure","_metadataparsefailure","_timestampparsefailure"],` +
		`"_tags":[{"k":1}],"_@metadata":"m","@version":"1","_@timestamp":5}`
	if jsonOf(e) != want {
		t.Errorf("got %s", jsonOf(e))
	}
}

func TestAckFollowsCopies(t *testing.T) {
	var outcomes []string
	bound := func(name string) *Event {
		e := eventOf(t, `{}`)
		Bind([]*Event{e}, true, func(err error) { outcomes = append(outcomes, fmt.Sprint(name, " ", err)) })
		return e
	}
	a := bound("a")
	engine.Watch([]*Event{a}, func(n int, _ error) { outcomes = append(outcomes, fmt.Sprint("watched ", n)) })
	c := a.Clone(nil)
	if engine.Release([]*Event{a}, nil); outcomes != nil {
		t.Fatalf("acknowledged with a copy outstanding: %v", outcomes)
	}
	engine.Release([]*Event{c}, errors.New("gone"))
	if want := []string{"watched 1", "a gone"}; !slices.Equal(outcomes, want) {
		t.Errorf("got %v, want %v", outcomes, want)
	}
}

func TestTimestamps(t *testing.T) {
	for in, want := range map[string]string{
		"2020-01-02T03:04:05Z":              "2020-01-02T03:04:05.000Z",
		"2020-01-02t03:04:05.1234+05:30":    "2020-01-01T21:34:05.123400Z",
		"2020-01-02T03:04-0100":             "2020-01-02T04:04:00.000Z",
		"2020-02-29T00:00:00.000000001UTC":  "2020-02-29T00:00:00.000000001Z",
		"0001-01-01T00:00:00+01":            "0000-12-31T23:00:00.000Z",
		"+12020-01-02T00:00:00Z":            "+12020-01-02T00:00:00.000Z",
		"2021-02-29T00:00:00Z":              "",
		"2020-01-02 03:04:05":               "",
		"2020-01-02T03:04:05.1234567890Z":   "",
		"2020-01-02T03:04:05../../etc/motd": "",
	} {
		if v, ok := AsTime(String(in)); ok != (want != "") || ok && v.Text() != want {
			t.Errorf("%s gives %v, %v", in, v, ok)
		}
	}
}

func FuzzTimestamp(f *testing.F) {
	f.Add("2020-01-02T03:04:05.678+01:00")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := ParseTime(text)
		if want, err := time.Parse(time.RFC3339Nano, text); ok && err == nil && !got.Equal(want) {
			t.Fatalf("%q gives %v, want %v", text, got, want)
		}
		if again, _ := ParseTime(string(AppendTime(nil, got))); ok && got.Year() < 1e9 && got.Year() > -1e9 && !again.Equal(got) {
			t.Fatalf("%q gives %v, and then %v", text, got, again)
		}
	})
}

func TestNumbersAsText(t *testing.T) {
	decimal := func(s string) Value { v, _ := Decimal(s); return v }
	for _, c := range []struct {
		v          Value
		ruby, java string
	}{
		{Float(1e7), "10000000.0", "1.0E7"},
		{Float(1.5e-5), "1.5e-05", "1.5E-5"},
		{Float(-1e16), "-1.0e+16", "-1.0E16"},
		{decimal("1.50"), "0.15e1", "1.50"},
		{decimal("1e3"), "0.1e4", "1E+3"},
		{decimal("-0.0000001"), "-0.1e-6", "-1E-7"},
		{decimal("0.001"), "0.1e-2", "0.001"},
		{ToInt(" -1_000kg"), "-1000", "-1000"},
		{ToInt("00099999999999999999999"), "99999999999999999999", "99999999999999999999"},
		{Float(ToFloat("1_0.5e1x")), "105.0", "105.0"},
		{parse(t, `{"k":[null,"a\n#{"]}`), `{"k"=>[nil, "a\n\#{"]}`, "{k=[null, a\n#{]}"},
	} {
		if ruby, java := c.v.Text(), string(c.v.AppendJavaText(nil)); ruby != c.ruby || java != c.java {
			t.Errorf("got %s and %s, want %s and %s", ruby, java, c.ruby, c.java)
		}
	}
}
