package urldecode

import (
	"net/url"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDecode(t *testing.T) {
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("escapes", `{}`, `{"message":"caf%C3%a9+%2520 100% %zz %%41 %4"}`, `{"message":"café+%20 100% %zz %A %4"}`),
		one("not UTF-8", `{}`, `{"message":"caf%E9%22"}`, `{"message":"caf\\xE9\\\""}`),
		one("charset", `{"charset":"ISO-8859-1"}`, `{"message":"caf%E9"}`, `{"message":"café"}`),
		one("missing", `{"field":"v"}`, `{}`, `{"v":null}`),
		one("below a string", `{"field":"[s][v]","add_tag":"ok"}`, `{"s":"x"}`, `{"s":"x","tags":["_urldecodefailure","ok"]}`),
		one("all fields", `{"all_fields":true}`, `{"%43":"%41","h":{"k":[5,["%42"],{"j":"%43"}]},"@metadata":{"m":"%41"}}`,
			`{"%43":"A","h":{"k":[5,["B"],{"j":"C"}]},"@metadata":{"m":"%41"}}`),
	)
}

func FuzzUnescape(f *testing.F) {
	f.Add("a%20b+%2f%C3%A9")
	f.Add("%4%%zz%")
	f.Fuzz(func(t *testing.T, text string) {
		got := new(filter).unescape(nil, text)
		if want, err := url.PathUnescape(text); err == nil && got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	})
}
