package contentmodifier

import (
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// textOf returns a value as convert and hash make text of it.
func textOf(v event.Value) string {
	switch v.Kind() {
	case event.KindString, event.KindTime:
		return v.Text()
	case event.KindFloat:
		return strconv.FormatFloat(v.Float(), 'g', 17, 64)
	}
	return string(v.AppendJSON(nil))
}

func convert(v event.Value, to string) (event.Value, bool) {
	text, isText := v.Str()
	switch {
	case to == "string":
		return event.String(textOf(v)), true
	case isText:
		return parse(text, to)
	case v.Bool():
		v = event.Int(1)
	case v.IsNull(), v.Kind() == event.KindBool:
		v = event.Int(0)
	case !v.IsNumber():
		return v, false
	}
	switch {
	case to == "boolean":
		return event.Bool(v.Float() != 0), true
	case to == "double":
		return event.Float(v.Float()), true
	case v.Kind() == event.KindFloat:
		return event.Int(int64(math.Round(v.Float()))), math.Abs(v.Float()) < math.MaxInt64
	}
	return v, true
}

func parse(text, to string) (event.Value, bool) {
	switch to {
	case "boolean":
		return event.Bool(strings.EqualFold(text, "true")), true
	case "int":
		n, err := strconv.ParseInt(strings.TrimLeft(text, " "), 10, 64)
		return event.Int(n), err == nil
	}
	f, err := strconv.ParseFloat(strings.TrimLeft(text, " "), 64)
	return event.Float(f), err == nil
}
