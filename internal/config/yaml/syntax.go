package yaml

import (
	"errors"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/text/yamltext"
	"github.com/sluice/sluice/plugin"
)

// documents returns the root node of each document in the file, or reports why it cannot.
func (r *reader) documents() []*yaml.Node {
	if root, isJSON := r.json(); isJSON {
		return root
	}
	roots, err := yamltext.Documents(r.text)
	wrong, failed := errors.AsType[*yamltext.Error](err)
	if !failed {
		return roots
	}
	r.Failed = true
	at := plugin.Pos{File: r.name, Line: wrong.Line, Column: wrong.Column}
	if wrong.TooDeep {
		r.tooDeep(at)
	} else {
		r.syntax(at, "%s", wrong.Reason).Hintf("%s", wrong.Hint)
	}
	return nil
}

// offset returns the offset of a place, or of the nearest one that exists.
func (r *reader) offset(at plugin.Pos) int {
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
