package yaml

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
)

// documents returns the root node of each document in the file, or reports why it cannot.
func (r *reader) documents() []*yaml.Node {
	if root, isJSON := r.json(); isJSON {
		return root
	}
	roots, err := decode(r.text)
	if err != nil {
		r.explain(err)
		r.Failed = true
	}
	return roots
}

func decode(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

// offset returns the offset of a place, or of the nearest one that exists.
func (r *reader) offset(at graph.Pos) int {
	starts := r.lineStarts()
	offset, column := starts[max(0, min(at.Line, len(starts))-1)], 1
	if r.lastPos.Line == at.Line && r.lastPos.Column <= at.Column {
		offset, column = r.lastOffset, r.lastPos.Column
	}
	for ; column < at.Column && offset < len(r.text); column++ {
		_, size := utf8.DecodeRuneInString(r.text[offset:])
		offset += size
	}
	r.lastPos, r.lastOffset = at, offset
	return offset
}

func (r *reader) lineStarts() []int {
	if r.lines == nil {
		r.lines = []int{0}
		for line := range strings.Lines(r.text) {
			r.lines = append(r.lines, r.lines[len(r.lines)-1]+len(line))
		}
	}
	return r.lines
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
func (r *reader) failingLine(err error) int {
	starts := r.lineStarts()
	named, _ := cutLine(err)
	high := max(1, len(starts)-1)
	low := max(1, min(named, high))
	for low < high {
		middle := (low + high) / 2
		if _, other := decode(r.text[:starts[middle]]); other != nil && other.Error() == err.Error() {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// openQuote finds a quote that was left open above the failing line, and so ran on to some later
// quote. It is the cause if closing it on its own line lets the parser get past that line.
func (r *reader) openQuote(failing int) (graph.Pos, bool) {
	starts := r.lineStarts()
	for number := failing - 1; number > 0; number-- {
		line := strings.TrimSuffix(r.text[starts[number-1]:starts[number]], "\n")
		i := strings.IndexAny(line, `"'`)
		if i < 0 || strings.Count(line, line[i:i+1])%2 == 0 || strings.Contains(line[:i], "#") {
			continue
		}
		end := starts[number-1] + len(line)
		_, other := decode(r.text[:end] + line[i:i+1] + r.text[end:])
		opensValue := strings.HasSuffix(line[:i], ": ") || strings.HasSuffix(line[:i], "- ")
		return graph.Pos{File: r.name, Line: number, Column: 1}.Advance(line[:i]), opensValue && (other == nil || failsBelow(other, failing))
	}
	return graph.Pos{}, false
}

func failsBelow(err error, line int) bool {
	named, _ := cutLine(err)
	return named > line
}

// explain reports a syntax error with its place and, where the line shows one, its cause.
func (r *reader) explain(err error) {
	_, message := cutLine(err)
	number := r.failingLine(err)
	if at, found := r.openQuote(number); found {
		r.syntax(at, "the quote that opens here is never closed").Hintf("add the closing quote")
		return
	}
	line, _, _ := strings.Cut(r.text[r.lineStarts()[number-1]:], "\n")
	at := func(offset int) graph.Pos {
		return graph.Pos{File: r.name, Line: number, Column: 1}.Advance(line[:offset])
	}
	indent := len(line) - len(strings.TrimLeft(line, " \t"))
	says := func(text string) bool { return strings.Contains(message, text) }
	switch tab, curly := strings.IndexByte(line[:indent], '\t'), strings.IndexFunc(line, cond.IsCurlyQuote); {
	case says("exceeded max depth"):
		r.tooDeep(at(indent))
	case tab >= 0:
		r.syntax(at(tab), "YAML does not allow tabs in indentation").Hintf("indent with spaces, here and on any other line")
	case curly >= 0:
		r.syntax(at(curly), "this is a curly quote").Hintf(`use a straight quote: " or '`)
	case says("anchor") || says("alphabetic or numeric"):
		r.syntax(at(max(indent, strings.IndexAny(line, "*&"))), "YAML reads this as an alias or anchor, and cannot resolve it").
			Hintf("define an anchor with &name before using *name, and put quotes round text that starts with * or &")
	case says("escape") || says("hexdecimal"):
		r.syntax(at(max(indent, strings.IndexByte(line, '\\'))), "in double quotes, YAML reads a backslash as an escape").Hintf("use single quotes, or double each backslash")
	case says("end of stream") || says("document indicator"):
		r.syntax(at(max(indent, strings.LastIndexAny(line, `"'`))), "the quote that opens here is never closed").Hintf("add the closing quote")
	case says("cannot start any token"):
		r.syntax(at(max(indent, strings.IndexAny(line, "%@`"))), "a YAML value cannot start with this character").Hintf("put the value in quotes")
	case says("expected ','") && strings.Contains(line, "${"):
		r.syntax(at(strings.Index(line, "${")), "invalid YAML: %s", message).Hintf(`inside [ ] or { }, a variable needs quotes: "${NAME}"`)
	case says("expected ','") || says("node content"):
		r.syntax(at(indent), "invalid YAML: %s", message).Hintf("close each bracket and quote, and put quotes round text that holds any of , [ ] { }")
	default:
		r.syntax(at(indent), "invalid YAML: %s", message).
			Hintf(`line up the indentation, close each quote, and put quotes round text that starts with [ or { or holds ": "`)
	}
}

func (r *reader) oddSpace(at graph.Pos, space rune) {
	r.syntax(at, "a non-breaking or invisible space (%U) is not white space to YAML", space).Hintf("replace it with a plain space, here and on any other line")
}

// blameOddSpaces replaces the problems with their likely cause, if a line is indented with what
// only looks like spaces, or has one after a colon.
func (r *reader) blameOddSpaces() {
	number := 0
	for line := range strings.Lines(r.text) {
		number++
		i := strings.IndexFunc(line, cond.IsOddSpace)
		if i < 0 {
			continue
		}
		if before := line[:i]; strings.Trim(before, " -") == "" || strings.HasSuffix(before, ":") && !strings.ContainsAny(before, `#"'`) {
			r.File = File{Failed: true}
			space, _ := utf8.DecodeRuneInString(line[i:])
			r.oddSpace(graph.Pos{File: r.name, Line: number, Column: 1}.Advance(before), space)
			return
		}
	}
}
