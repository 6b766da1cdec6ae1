package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Pos is a place in a source file. Lines and columns count from 1, columns in characters; the
// zero Pos is no place.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

// String returns file:line:column, or as much of it as is known.
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Advance returns the place just after text, if text starts at p.
func (p Pos) Advance(text string) Pos {
	for _, r := range text {
		if p.Column++; r == '\n' {
			p.Line, p.Column = p.Line+1, 1
		}
	}
	return p
}

// Severity says whether a problem stops a pipeline from loading.
type Severity string

// The severities.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Code names a kind of problem for programs. Codes never change.
type Code string

// The codes of the problems that plugins report.
const (
	CodeSyntax        Code = "syntax"
	CodeEncoding      Code = "encoding"
	CodeLimit         Code = "limit"
	CodeMissingOption Code = "missing-option"
	CodeInvalidOption Code = "invalid-option"
	CodeUnsupported   Code = "unsupported"
	CodeIgnored       Code = "ignored"
	CodeDeprecated    Code = "deprecated"
	CodeMissingFile   Code = "missing-file"
	CodeSuspicious    Code = "suspicious"
)

// Problem is one thing wrong with a config.
type Problem struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	// Message says what is wrong, and Hint what to do about it. Neither shows a secret.
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	Pos
}

// String returns the problem on one line.
func (p Problem) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s; %s", p.Pos, p.Severity, p.Message, p.Hint), "; ")
}

// Problems collects everything that is wrong, so that one pass can report it all.
type Problems []Problem

// Errorf adds an error. The result is for calling Hintf on at once.
func (ps *Problems) Errorf(code Code, at Pos, format string, args ...any) *Problem {
	*ps = append(*ps, Problem{Severity: SeverityError, Code: code, Message: fmt.Sprintf(format, args...), Pos: at})
	return &(*ps)[len(*ps)-1]
}

// Warnf adds a warning. The result is for calling Hintf on at once.
func (ps *Problems) Warnf(code Code, at Pos, format string, args ...any) *Problem {
	p := ps.Errorf(code, at, format, args...)
	p.Severity = SeverityWarning
	return p
}

// Infof adds a note on a choice that was made at load, which only `check` shows.
func (ps *Problems) Infof(code Code, at Pos, format string, args ...any) *Problem {
	p := ps.Errorf(code, at, format, args...)
	p.Severity = SeverityInfo
	return p
}

// Hintf sets the suggestion.
func (p *Problem) Hintf(format string, args ...any) { p.Hint = fmt.Sprintf(format, args...) }

// Errors counts the problems that are errors.
func (ps Problems) Errors() int {
	n := 0
	for _, p := range ps {
		if p.Severity == SeverityError {
			n++
		}
	}
	return n
}

// Sorted returns the problems by place, without repeats.
func (ps Problems) Sorted() Problems {
	sorted := slices.Clone(ps)
	slices.SortStableFunc(sorted, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return slices.Compact(sorted)
}
