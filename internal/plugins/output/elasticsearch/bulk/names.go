package bulk

import (
	"encoding/json"
	"strings"

	"github.com/sluice/sluice/internal/wire/elastic"
)

// A name is judged only after a refusal, to tell one bad event from a fault that an operator can
// mend. Servers that merely speak the protocol take names that Elasticsearch does not.

// maxNameBytes is the longest name of an index.
const maxNameBytes = 255

// chosenIndex returns the item's index, if the event's fields had a part in its name.
func (q *request) chosenIndex(sent item) (index string, chosen bool) {
	err := json.Unmarshal(q.body[sent.chosen.start:sent.chosen.end], &index)
	return index, err == nil
}

// choseBadIndex reports whether a forbidden item named an index that no role should open to it.
func (q *request) choseBadIndex(sent item, cause elastic.Cause) bool {
	index, chosen := q.chosenIndex(sent)
	return chosen && (isBadName(index) || strings.Contains(cause.Reason, "on restricted indices"))
}

func isBadName(index string) bool {
	switch {
	case isUnfilled(index):
		return true
	case isDateMath(index):
		return false
	case index == "", index == ".", index == "..", len(index) > maxNameBytes:
		return true
	}
	return strings.ContainsAny(index[:1], "_-+") || strings.ContainsAny(index, `\/*?"<>| ,#:`) || index != strings.ToLower(index)
}

// isUnfilled reports whether a reference is left in the name, because the event lacks that field.
func isUnfilled(index string) bool {
	_, rest, found := strings.Cut(index, "%{")
	return found && strings.Contains(rest, "}")
}

// isDateMath reports whether the server works the name out, as it does <logs-{now/d}>.
func isDateMath(index string) bool {
	return strings.HasPrefix(index, "<") && strings.HasSuffix(index, ">")
}

// blamesDateMath reports whether a server could not work out such a name.
func blamesDateMath(c elastic.Cause) bool {
	switch c.Type {
	case "parse_exception", "zone_rules_exception", "date_time_exception":
		return true
	case "illegal_argument_exception":
		return strings.Contains(c.Reason, "Invalid format")
	}
	return false
}
