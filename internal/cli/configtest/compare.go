package configtest

import (
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

// These stand for a value in an expected event.
const (
	anyValue = "<any>"
	absent   = "<absent>"
)

// field is a value that has no fields of its own, under a name such as [outer][inner].
type field struct {
	name  string
	keys  []string
	value event.Value
}

// nameOf returns the name of a key below a prefix. A key may itself be a field reference.
func nameOf(prefix, key string) string {
	if strings.HasPrefix(key, "[") && strings.HasSuffix(key, "]") {
		return prefix + key
	}
	return prefix + "[" + key + "]"
}

func flatten(parent field, o *event.Object) (fields []field) {
	for _, f := range o.Fields() {
		child := field{nameOf(parent.name, f.Key), append(slices.Clip(parent.keys), f.Key), f.Value}
		if inner := f.Value.Object(); inner.Len() > 0 {
			fields = append(fields, flatten(child, inner)...)
		} else {
			fields = append(fields, child)
		}
	}
	return fields
}

// difference is one field that is missing (no got), unexpected (no want) or has another value.
type difference struct{ want, got *field }

// mismatch is one event at an output that is missing (no got), unexpected (no want) or differs.
type mismatch struct {
	// output is as the test names it, if it does.
	output string
	// index is the event's place among those expected; for an unexpected one, the place it would take.
	index int
	want  *graph.Value
	got   bool
	// recorded is as in a judge.
	recorded    bool
	differences []difference
}

// judge compares the events of one test.
type judge struct {
	*test
	hostname, routineTag string
	// from and until enclose the run, so that a time between them came from the clock.
	from, until time.Time
	// recorded says that the expected events are those of a file. They come from another run, so
	// their volatile fields need only exist.
	recorded bool
}

// volatile reports whether a field is one that a test need not name: it differs from run to run
// or machine to machine, or no output sends it.
func (j judge) volatile(f field) bool {
	text, _ := f.value.Str()
	switch {
	case strings.HasPrefix(f.name, "["+event.MetadataKey+"]"), f.name == "["+event.VersionKey+"]" && text == "1":
		return true
	case strings.HasPrefix(f.name, "[host]") && text == j.hostname:
		return true
	}
	at, isTime := event.ParseTime(text)
	return isTime && !at.Before(j.from) && !at.After(j.until)
}

func (j judge) ignored(f field) bool {
	return slices.ContainsFunc(j.ignore, func(name string) bool { return strings.HasPrefix(f.name, name) })
}

// fields returns how an event differs from the one expected. Either may be nil.
func (j judge) fields(expected *graph.Value, actual *event.Object) (differences []difference) {
	var want []field
	if expected != nil {
		want = slices.DeleteFunc(flatten(field{}, load.ValueOf(*expected).Object()), j.ignored)
	}
	got := slices.DeleteFunc(flatten(field{}, actual), j.ignored)
	got = j.withoutRoutineTag(got, want)
	named := make([]bool, len(got))
	for _, w := range want {
		text, _ := w.value.Str()
		found := false
		for i, g := range got {
			if g.name != w.name && (text != anyValue && text != absent || !strings.HasPrefix(g.name, w.name)) {
				continue
			}
			found, named[i] = true, true
			accepted := text == anyValue || j.recorded && text != absent && j.volatile(g)
			if !accepted && !same(w.value, g.value) && !sameTimestamp(w, g) {
				differences = append(differences, difference{&w, &g})
			}
		}
		if !found && text != absent {
			differences = append(differences, difference{want: &w})
		}
	}
	for i, g := range got {
		if !named[i] && (!j.partial || expected == nil) && !j.volatile(g) {
			differences = append(differences, difference{got: &g})
		}
	}
	return differences
}

// withoutRoutineTag leaves out the tag that the input gives to every event, unless the test names it.
func (j judge) withoutRoutineTag(got, want []field) []field {
	isRoutine := func(tag event.Value) bool { return tag.Text() == j.routineTag }
	hasRoutine := func(f field) bool {
		return f.name == nameOf("", event.TagsKey) && slices.ContainsFunc(f.value.Items(), isRoutine)
	}
	i := slices.IndexFunc(got, hasRoutine)
	if j.routineTag == "" || i < 0 || slices.ContainsFunc(want, hasRoutine) {
		return got
	}
	others := slices.DeleteFunc(slices.Clone(got[i].value.Items()), isRoutine)
	if len(others) == 0 {
		return slices.Delete(got, i, i+1)
	}
	got[i].value = event.Array(others...)
	return got
}

func sameTimestamp(a, b field) bool {
	if a.name != "["+event.TimestampKey+"]" {
		return false
	}
	s, ok := event.ParseTime(a.value.Text())
	t, also := event.ParseTime(b.value.Text())
	return ok && also && s.Equal(t)
}

func isFraction(v event.Value) bool {
	return v.Kind() == event.KindFloat || v.Kind() == event.KindDecimal
}

// same is equality in which 1, 1.0 and "1" all differ, and the order of keys does not count.
func same(a, b event.Value) bool {
	switch {
	case isFraction(a) && isFraction(b):
		return a.Float() == b.Float()
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == event.KindArray:
		return slices.EqualFunc(a.Items(), b.Items(), same)
	case a.Kind() == event.KindObject:
		return a.Object().Len() == b.Object().Len() && !slices.ContainsFunc(a.Object().Fields(), func(f event.Field) bool {
			other, has := b.Object().Get(f.Key)
			return !has || !same(f.Value, other)
		})
	}
	return event.Equal(a, b)
}

// events compares one output's events in order. Those that agree at either end are set aside
// first, so that one event too many or too few is reported as just that.
func (j judge) events(output string, want []graph.Value, got []*event.Object) (mismatches []mismatch) {
	start := 0
	for start < min(len(want), len(got)) && j.fields(&want[start], got[start]) == nil {
		start++
	}
	for start < min(len(want), len(got)) && j.fields(&want[len(want)-1], got[len(got)-1]) == nil {
		want, got = want[:len(want)-1], got[:len(got)-1]
	}
	for i := start; i < max(len(want), len(got)); i++ {
		m := mismatch{output: output, index: i, got: i < len(got), recorded: j.recorded}
		var actual *event.Object
		if m.got {
			actual = got[i]
		}
		if i < len(want) {
			m.want = &want[i]
		}
		if m.differences = j.fields(m.want, actual); m.differences != nil || m.want == nil || !m.got {
			mismatches = append(mismatches, m)
		}
	}
	return mismatches
}
