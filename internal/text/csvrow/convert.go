package csvrow

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Converter gives a value, which is a string or null, its column's type.
type Converter func(*event.Arena, event.Value) (event.Value, error)

var errEmptyBoolean = errors.New("an empty value is not a boolean; see the option skip_empty_columns")

// NewConverters reads the option convert, and reports the types that do not exist.
func NewConverters(written plugin.Map[string, string], env *plugin.Env) map[string]Converter {
	converters := map[string]Converter{}
	for _, entry := range written {
		switch entry.Value {
		case "integer":
			converters[entry.Key] = where(rubystr.Integer)
		case "float":
			converters[entry.Key] = where(toFloat)
		case "date":
			converters[entry.Key] = where(toDate)
		case "date_time":
			converters[entry.Key] = where(toDateTime)
		case "boolean":
			converters[entry.Key] = toBoolean
		default:
			types := []string{"integer", "float", "boolean", "date", "date_time"}
			env.Errorf(plugin.CodeInvalidOption, env.Within("convert", entry.Value), "convert has no type %q", entry.Value).
				Hintf("%s", spelling.Hint(entry.Value, types, "the types are "+strings.Join(types, ", ")))
		}
	}
	return converters
}

// where converts the values that parse accepts, and leaves the others as they are.
func where(parse func(string) (event.Value, bool)) Converter {
	return func(_ *event.Arena, v event.Value) (event.Value, error) {
		if parsed, ok := parse(v.Text()); ok {
			return parsed, nil
		}
		return v, nil
	}
}

// toFloat leaves "7." as text, as Ruby does before 3.4.
func toFloat(text string) (event.Value, bool) {
	f, ok := rubystr.Float(text)
	if dot := strings.IndexByte(text, '.'); dot >= 0 && (dot == len(text)-1 || !rubystr.AllDigits(text[dot+1:dot+2])) {
		ok = false
	}
	return event.Float(f), ok
}

func toBoolean(a *event.Arena, v event.Value) (event.Value, error) {
	if v.IsNull() {
		return v, errEmptyBoolean
	}
	text := rubystr.Downcase(a, rubystr.Strip(v.Text()))
	if text == "true" || text == "false" {
		return event.Bool(text == "true"), nil
	}
	return event.String(text), nil
}

// toDate reads 2020-06-07 or Sunday, June 7, 2020, as local midnight.
func toDate(text string) (event.Value, bool) {
	if len(text) == len(time.DateOnly) && text[4] == '-' {
		return event.AsTime(event.String(text))
	}
	return wordedTime(text, false, time.Local)
}

var isoTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:\s\d\d:\d\d:\d\d|T\d\d:\d\d(?::\d\d(?:\.\d+)?([+-]\d\d:\d\d|Z)?)?)?$`)
})

// toDateTime reads ISO 8601, 2020-06-07 08:09:10 or Sun Jun 7 08:09:10 2020, in UTC unless the
// text gives an offset.
func toDateTime(text string) (event.Value, bool) {
	m := isoTime().FindStringSubmatch(text)
	if m == nil {
		return wordedTime(text, true, time.UTC)
	}
	if n := len(time.DateOnly); len(text) > n {
		text = text[:n] + "T" + text[n+1:]
	}
	if m[1] == "" {
		text += "Z"
	}
	return event.AsTime(event.String(text))
}

var wordedDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\w+,?\s+)?([A-Za-z]{3})[A-Za-z]*\s+(\d\d?)(?:\s+(\d\d?):(\d\d?):(\d\d?))?,?\s+(\d{2,4})$`)
})

func wordedTime(text string, withClock bool, zone *time.Location) (event.Value, bool) {
	m := wordedDate().FindStringSubmatch(text)
	if m == nil || withClock != (m[3] != "") {
		return event.Value{}, false
	}
	month := 1 + slices.Index([]string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}, strings.ToLower(m[1]))
	number := func(group int) int { n, _ := strconv.Atoi(m[group]); return n }
	day, hour, minute, second, year := number(2), number(3), number(4), number(5), number(6)
	if len(m[6]) == 2 {
		year = 1969 + (year+31)%100
	}
	t := time.Date(year, time.Month(month), day, hour, minute, second, 0, zone)
	return event.Time(t), month > 0 && t.Day() == day && hour < 24 && minute < 60 && second < 60
}
