package csvrow

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
)

// HeaderCheck warns when the row that is taken for the names of the columns does not look like
// them. The row is used all the same, as in Logstash.
type HeaderCheck struct {
	Log        *slog.Logger
	Separator  string
	Converters map[string]Converter

	limiter notice.Limiter
}

// Check looks at a row and its cells.
func (h *HeaderCheck) Check(row string, cells []event.Value) {
	names := Names(cells)
	if doubt := h.doubt(row, names); doubt != "" && len(names) > 0 {
		h.limiter.Warn(h.Log, "took the names of the columns from a row that may not be meant for it", "why", doubt, "row", notice.Excerpt(row))
	}
}

// Names returns copies of the texts of a header's cells.
func Names(cells []event.Value) []string {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i] = strings.Clone(cell.Text())
	}
	return names
}

// IsData reports whether the first row of a stream is data under an earlier header, rather than a
// header itself: it has as many cells, none of them is one of the names, and one starts with a digit.
func IsData(cells []event.Value, names []string) bool {
	if len(cells) != len(names) {
		return false
	}
	known := make(map[string]bool, len(names))
	for _, name := range names {
		known[name] = name != ""
	}
	isName := func(cell event.Value) bool { return known[cell.Text()] }
	return !slices.ContainsFunc(cells, isName) && slices.ContainsFunc(cells, startsWithDigit)
}

func startsWithDigit(cell event.Value) bool {
	text := strings.TrimPrefix(cell.Text(), "-")
	return text != "" && '0' <= text[0] && text[0] <= '9'
}

func (h *HeaderCheck) doubt(row string, names []string) string {
	if strings.HasPrefix(row, "sep=") || strings.HasPrefix(row, "#") {
		return "it is a comment or a spreadsheet's sep= line; remove what stands above the header"
	}
	if strings.HasPrefix(row, "```") {
		return "it is a Markdown fence; remove the fences round the table"
	}
	for _, other := range []string{",", ";", "\t", "|"} {
		if len(names) == 1 && other != h.Separator && strings.Contains(row, other) {
			return fmt.Sprintf("it has no %q, but has %q; set separator", h.Separator, other)
		}
	}
	if len(names) > 2 && !slices.ContainsFunc(names[1:], func(name string) bool { return name != "" }) {
		return "only its first column has a name, as in a title; remove what stands above the header"
	}
	for i, name := range names {
		if name == "" && i > 0 && i < len(names)-1 {
			return fmt.Sprintf("column %d has no name, as in a header of two rows; keep one row of names", i+1)
		}
		if name != "" && strings.Trim(name, "0123456789.") == "" {
			return fmt.Sprintf("the name %q is a number, as in a row of data; if there is no header, set columns", name)
		}
		if name != strings.TrimSpace(name) {
			return fmt.Sprintf("the name %q starts or ends with white space, and so will its field's", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.Converters)) {
		if !slices.Contains(names, name) {
			return fmt.Sprintf("it lacks the column %q, which convert names", name)
		}
	}
	return ""
}
