package yamltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/lang/cond"
)

// This file finds what comes along with YAML that is copied from a page or a chat.

const noBreakSpace = "\u00A0"

// fence finds a Markdown code fence that is unindented or comes first. Any other may be part of a
// block of text.
func fence(text string) *Error {
	offset, first := 0, true
	for line := range strings.Lines(text) {
		body := strings.TrimLeft(line, " \t")
		isFence := strings.HasPrefix(body, "```") || strings.HasPrefix(body, "~~~")
		if isFence && (first || body == line) {
			return errorAt(text, offset+len(line)-len(body), "this is a Markdown fence, not part of the YAML",
				"remove the lines of backticks or tildes, and any text outside them")
		}
		first = first && strings.TrimSpace(line) == ""
		offset += len(line)
	}
	return nil
}

// oddSpaceFrom blames the first character from offset on that only looks like a space.
func oddSpaceFrom(text string, offset int) *Error {
	offset += max(strings.IndexFunc(text[offset:], cond.IsOddSpace), 0)
	space, _ := utf8.DecodeRuneInString(text[offset:])
	return errorAt(text, offset, fmt.Sprintf("a non-breaking or invisible space (%U) is not white space to YAML", space),
		"replace this no-break space with a plain one, here and on any other line; if it is meant, put the text in quotes")
}

// oddLayout finds an odd space in the indentation or after the key of a line of text.
func oddLayout(text string) *Error {
	offset := 0
	for line := range strings.Lines(text) {
		if i := strings.IndexFunc(line, cond.IsOddSpace); i >= 0 {
			before := line[:i]
			afterKey := strings.HasSuffix(before, ":") && !strings.Contains(before, ": ") && !strings.Contains(before, "#")
			if afterKey || strings.Trim(before, " -") == "" {
				return oddSpaceFrom(text, offset)
			}
		}
		offset += len(line)
	}
	return nil
}

// misread finds a fence or an odd space that the library took for text.
func misread(text string, roots []*yaml.Node) *Error {
	if slices.ContainsFunc(roots, isPlain) {
		if wrong := fence(text); wrong != nil {
			return wrong
		}
	}
	if !strings.ContainsFunc(text, cond.IsOddSpace) {
		return nil
	}
	n := firstOddScalar(&yaml.Node{Content: roots})
	if n == nil {
		return nil
	}
	starts := lineStarts(text)
	offset := starts[min(n.Line, len(starts))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(text[offset:])
		offset += size
	}
	return oddSpaceFrom(text, offset)
}

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 }

func firstOddScalar(parent *yaml.Node) *yaml.Node {
	for i, n := range parent.Content {
		besideKey := parent.Kind == yaml.MappingNode && i%2 == 1 && parent.Content[i-1].Line == n.Line
		if isPlain(n) && standsForLayout(n.Value, besideKey) {
			return n
		}
		if below := firstOddScalar(n); below != nil {
			return below
		}
	}
	return nil
}

// standsForLayout reports whether unquoted text has an odd space where a plain one would not be
// part of it. In a value beside its key, one after a colon is prose.
func standsForLayout(text string, besideKey bool) bool {
	if strings.HasSuffix(text, noBreakSpace) || strings.Contains(text, noBreakSpace+"# ") {
		return true
	}
	for i, r := range text {
		if !cond.IsOddSpace(r) {
			continue
		}
		before := text[:i]
		if before == "" || !besideKey && (before == "-" || strings.HasSuffix(before, ":")) {
			return true
		}
	}
	return false
}
