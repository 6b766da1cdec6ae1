package event

import (
	"strings"
	"testing"
)

func sample(t testing.TB) *Event {
	v, err := new(JSONDecoder).Parse(nil, `{"@timestamp":"2021-03-04T05:06:07.089Z","s":"a/b","l":[1,[2.0,null],{"k":"v"}],"o":{"k":1e7}}`)
	if err != nil {
		t.Fatal(err)
	}
	return FromObject(nil, v.Object(), Now())
}

func TestText(t *testing.T) {
	for source, want := range map[string]string{
		"%{s}": "a/b", "<%{l}>": "<1,2.0,,{k=v}>", "%{o} %{[o][k]}": `{"k":1.0E7} 1.0E7`, "%{nope} %{s": "%{nope} %{s",
		"%{+yyyy.MM.dd}-%{{HH:mm}}-%{+%s}": "2021.03.04-05:06-1614834367",
	} {
		if got, err := ParseTemplate(source).Text(sample(t)); got != want || err != nil {
			t.Errorf("%s gives %q, %v", source, got, err)
		}
	}
	if _, err := ParseTemplate("%{a[0]}").Text(sample(t)); err == nil {
		t.Error("a malformed reference gave no error")
	}
}

func TestOnlyFieldsAreEscaped(t *testing.T) {
	got, err := ParseTemplate("/%{s}/%{+yyyy/MM}").AppendEscaped(nil, sample(t), func(dst []byte, s string) []byte {
		return append(dst, strings.ReplaceAll(s, "/", "%2F")...)
	})
	if string(got) != "/a%2Fb/2021/03" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("a %{[l][-1]} %{+yyyy} %{{uuuu}} %{} %{{}")
	f.Fuzz(func(t *testing.T, source string) {
		template := ParseTemplate(source)
		got, err := template.Text(sample(t))
		if (err == nil) != (template.Err() == nil) || err == nil && !strings.HasPrefix(got, template.Prefix()) {
			t.Fatalf("%q gives %q, %v", source, got, err)
		}
	})
}
