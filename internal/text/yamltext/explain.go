package yamltext

import (
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/lang/cond"
)

// lineStarts returns the offset of each line, and then the end of the text.
func lineStarts(text string) []int {
	starts := []int{0}
	for line := range strings.Lines(text) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	return starts
}

// cutLine splits the library's error into its line, which may be 0, and the rest.
func cutLine(err error) (line int, message string) {
	message = strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, text, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = text
	}
	return line, message
}

// failingLine finds the line of an error. The library names at best the line where the enclosing
// construct starts, so this looks for the shortest run of lines that fails in the same way.
func failingLine(text string, starts []int, err error) int {
	named, _ := cutLine(err)
	high := max(1, len(starts)-1)
	low := max(1, min(named, high))
	for low < high {
		middle := (low + high) / 2
		if _, other := decode(text[:starts[middle]]); other != nil && other.Error() == err.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// openQuote finds a quote that was left open above the failing line, and so ran on to some later
// quote. It is the cause if closing it on its own line lets the parser get past that line.
func openQuote(text string, starts []int, failing int) (offset int, found bool) {
	for number := failing - 1; number > 0; number-- {
		line := strings.TrimSuffix(text[starts[number-1]:starts[number]], "\n")
		i := strings.IndexAny(line, `"'`)
		if i < 0 || strings.Count(line, line[i:i+1])%2 == 0 || strings.Contains(line[:i], "#") {
			continue
		}
		end := starts[number-1] + len(line)
		_, other := decode(text[:end] + line[i:i+1] + text[end:])
		opensValue := strings.HasSuffix(line[:i], ": ") || strings.HasSuffix(line[:i], "- ")
		return starts[number-1] + i, opensValue && (other == nil || failsBelow(other, failing))
	}
	return 0, false
}

func failsBelow(err error, line int) bool {
	named, _ := cutLine(err)
	return named > line
}

// explain gives the library's error its place and, where the text shows one, its cause.
func explain(text string, err error) *Error {
	if wrong := fence(text); wrong != nil {
		return wrong
	}
	if wrong := oddLayout(text); wrong != nil {
		return wrong
	}
	starts := lineStarts(text)
	number := failingLine(text, starts, err)
	if offset, found := openQuote(text, starts, number); found {
		return errorAt(text, offset, "the quote that opens here is never closed", "add the closing quote")
	}
	_, message := cutLine(err)
	return explainLine(text, starts[number-1], message)
}

// explainLine looks for the cause of the library's message on the line that begins at start.
func explainLine(text string, start int, message string) *Error {
	line, _, _ := strings.Cut(text[start:], "\n")
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	tab := strings.IndexByte(line[:indent], '\t')
	curly := strings.IndexFunc(line, cond.IsCurlyQuote)
	at := func(offset int, reason, hint string) *Error {
		return errorAt(text, start+max(indent, offset), reason, hint)
	}
	says := func(part string) bool { return strings.Contains(message, part) }
	invalid := "invalid YAML: " + message
	switch {
	case says("exceeded max depth"):
		wrong := at(indent, "the YAML is nested too deeply", "simplify it")
		wrong.TooDeep = true
		return wrong
	case tab >= 0:
		return errorAt(text, start+tab, "YAML does not allow tabs in indentation", "indent with spaces, here and on any other line")
	case curly >= 0:
		return at(curly, "this is a curly quote", `use a straight quote: " or '`)
	case says("anchor") || says("alphabetic or numeric"):
		return at(strings.IndexAny(line, "*&"), "YAML reads this as an alias or anchor, and cannot resolve it",
			"define an anchor with &name before using *name, and put quotes round text that starts with * or &")
	case says("escape") || says("hexdecimal"):
		return at(strings.IndexByte(line, '\\'), "in double quotes, YAML reads a backslash as an escape", "use single quotes, or double each backslash")
	case says("end of stream") || says("document indicator"):
		return at(strings.LastIndexAny(line, `"'`), "the quote that opens here is never closed", "add the closing quote")
	case says("cannot start any token"):
		return at(strings.IndexAny(line, "%@`"), "a YAML value cannot start with this character", "put the value in quotes")
	case strings.ContainsFunc(line, cond.IsOddSpace):
		return oddSpaceFrom(text, start)
	case says("expected ','") && strings.Contains(line, "${"):
		return at(strings.Index(line, "${"), invalid, `inside [ ] or { }, a variable needs quotes: "${NAME}"`)
	case says("expected ','") || says("node content"):
		return at(indent, invalid, "close each bracket and quote, and put quotes round text that holds any of , [ ] { }")
	}
	return at(indent, invalid, `line up the indentation, close each quote, and put quotes round text that starts with [ or { or holds ": "`)
}
