// Package yamltext is the one reader of the YAML that people write. It adds to the YAML library
// the escape \/, which that lacks, and errors that name their place and cause.
package yamltext

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Error is why a text is not the YAML that its author meant. It quotes nothing from the text.
type Error struct {
	// Line and Column count from 1, columns in characters.
	Line, Column int
	Reason, Hint string
	// TooDeep says that the text is nested beyond what the library reads.
	TooDeep bool
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s; %s", e.Line, e.Column, e.Reason, e.Hint)
}

// errorAt returns an error at an offset of text.
func errorAt(text string, offset int, reason, hint string) *Error {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1, Reason: reason, Hint: hint}
}

// Documents returns the root node of each document in text. Its error is an *Error.
func Documents(text string) ([]*yaml.Node, error) {
	documents, err := read(text)
	return rootsOf(documents), err
}

// Unmarshal stores the first document of text, if there is one, in what into points to.
func Unmarshal(text string, into any) error {
	documents, err := read(text)
	if err != nil || len(documents) == 0 {
		return err
	}
	return documents[0].Decode(into)
}

func read(text string) ([]*yaml.Node, error) {
	documents, err := decode(text)
	if err != nil {
		return nil, explain(text, err)
	}
	if wrong := misread(text, rootsOf(documents)); wrong != nil {
		return nil, wrong
	}
	return documents, nil
}

func rootsOf(documents []*yaml.Node) (roots []*yaml.Node) {
	for _, document := range documents {
		roots = append(roots, document.Content...)
	}
	return roots
}

// standIn takes the place of the backslash in \/ while the library reads, since only its result
// tells which are inside double quotes. It is one character too, so columns hold, and it is a
// noncharacter, which no text should have.
const standIn = "\U0010FFFE"

func decode(text string) ([]*yaml.Node, error) {
	slashes := strings.Contains(text, `\/`) && !strings.Contains(text, standIn)
	if slashes {
		text = strings.NewReplacer(`\\`, `\\`, `\/`, standIn+"/").Replace(text)
	}
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if slashes {
			removeStandIns(&document)
		}
		documents = append(documents, &document)
	}
}

func removeStandIns(n *yaml.Node) {
	meant := `\`
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		meant = ""
	}
	n.Value = strings.ReplaceAll(n.Value, standIn, meant)
	for _, comment := range []*string{&n.HeadComment, &n.LineComment, &n.FootComment} {
		*comment = strings.ReplaceAll(*comment, standIn, `\`)
	}
	for _, child := range n.Content {
		removeStandIns(child)
	}
}
