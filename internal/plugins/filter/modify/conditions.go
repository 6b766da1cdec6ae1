package modify

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

type condition func(fields *event.Object, s *record.Search) bool

func conditions() map[string]verb[condition] {
	return map[string]verb[condition]{
		"key_exists": {"w", keyExists}, "key_does_not_exist": {"w", not(keyExists)},
		"a_key_matches": {"r", aKeyMatches}, "no_key_matches": {"r", not(aKeyMatches)},
		"key_value_equals": {"ww", value(equals, true)}, "key_value_does_not_equal": {"ww", value(equals, false)},
		"key_value_matches": {"wr", value(matches, true)}, "key_value_does_not_match": {"wr", value(matches, false)},
		"matching_keys_have_matching_values":        {"rr", not(aValueDiffers)},
		"matching_keys_do_not_have_matching_values": {"rr", aValueDiffers},
	}
}

func not(bind func(arguments) condition) func(arguments) condition {
	return func(a arguments) condition {
		holds := bind(a)
		return func(fields *event.Object, s *record.Search) bool { return !holds(fields, s) }
	}
}

// valueTest tests the value of a key.
type valueTest func(a *arguments, v event.Value, s *record.Search) bool

// value returns the condition that a key exists, and that the test of its value gives want.
func value(test valueTest, want bool) func(arguments) condition {
	return func(a arguments) condition {
		accessor, _ := record.ParseAccessor(a.key)
		return func(fields *event.Object, s *record.Search) bool {
			v, found := accessor.GetKeyed(fields)
			return found && test(&a, v, s) == want
		}
	}
}

func keyExists(a arguments) condition {
	return value(func(*arguments, event.Value, *record.Search) bool { return true }, true)(a)
}

func equals(a *arguments, v event.Value, _ *record.Search) bool {
	text, isText := v.Str()
	return isText && text == a.value
}

func matches(a *arguments, v event.Value, s *record.Search) bool {
	return (v.Kind() == event.KindString || v.Kind() == event.KindBool) && s.Matches(a.values, v.Text())
}

func aKeyMatches(a arguments) condition {
	return func(fields *event.Object, s *record.Search) bool {
		return slices.ContainsFunc(fields.Fields(), func(f event.Field) bool { return s.Matches(a.keys, f.Key) })
	}
}

func aValueDiffers(a arguments) condition {
	return func(fields *event.Object, s *record.Search) bool {
		return slices.ContainsFunc(fields.Fields(), func(f event.Field) bool { return s.Matches(a.keys, f.Key) && !matches(&a, f.Value, s) })
	}
}
