package rubystr

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
)

// YAMLScalar gives an unquoted scalar its type, by the rules of YAML 1.1 as Ruby has them.
func YAMLScalar(s string) event.Value {
	if len(s) <= 5 {
		switch strings.ToLower(s) {
		case "", "~", "null":
			return event.Null()
		case "true", "yes", "on":
			return event.Bool(true)
		case "false", "no", "off":
			return event.Bool(false)
		}
	}
	if strings.IndexByte("+-.0123456789", s[0]) < 0 || strings.Count(s, ".") > 1 {
		return event.String(s)
	}
	switch m := numberForms().FindStringSubmatch(s); {
	case m == nil:
	case m[1] != "":
		if n, ok := Integer(withoutGrouping(s)); ok {
			return n
		}
	case m[2] != "":
		if f, err := strconv.ParseFloat(withoutGrouping(s), 64); err == nil {
			return event.Float(f)
		}
	default:
		if t, ok := event.AsTime(event.String(s)); ok {
			return t
		}
	}
	return event.String(s)
}

var numberForms = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([-+]?(?:0b[01_,]+|0[0-7_,]*|0x[\da-fA-F_,]+|[1-9](?:[_,]?\d)*))` +
		`|([-+]?(?:\d[\d_,]*)?\.\d*(?:[eE][-+]\d+)?)|\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d.*)?)$`)
})

func withoutGrouping(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "_", ""), ",", "")
}
