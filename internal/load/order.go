package load

import (
	"slices"

	"github.com/sluice/sluice/internal/graph"
)

// WarnOrder says that the result depends on the order of two entries of a hash option, of which
// earlier is visited first. That is worth a warning, once an option, only if they were written the
// other way round, as they may be in the Logstash language.
func (env *Site) WarnOrder(option, later, earlier string) {
	entry := graph.Find(env.written, option)
	if entry == nil || !entry.Value.Hashed || slices.Contains(env.reordered, option) {
		return
	}
	place := func(key string) int {
		return slices.IndexFunc(entry.Value.Entries, func(e graph.Entry) bool { return e.Key == key })
	}
	first := place(later)
	if first < 0 || first >= place(earlier) {
		return
	}
	env.reordered = append(env.reordered, option)
	env.Warnf(graph.CodeOrder, entry.Value.Entries[first].Pos, "in %s, %q comes after %q, as it does in Logstash, and the result depends on that order", option, later, earlier).
		Hintf("a { key => value } is visited in Java's hash order; a list, [key, value, key, value], is visited as written")
}
