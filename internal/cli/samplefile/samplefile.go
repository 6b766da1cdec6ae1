// Package samplefile reads the lines and events that users give to trace, test and compare.
package samplefile

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/textfile"
)

// ReadLines returns the lines of a file. marked is as for Unmarked.
func ReadLines(path string) (lines []string, marked bool, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	text, marked := Unmarked(f)
	for line, err := range Lines(text) {
		if err != nil {
			return nil, false, err
		}
		lines = append(lines, line)
	}
	return lines, marked, nil
}

// Event is one JSON object of a file.
type Event struct {
	Fields *event.Object
	// Text is the object as it was written, and Line where it starts, from 1.
	Text string
	Line int
}

// ReadEvents calls each with every object of a file. They may stand one to a line, follow each
// other in any other layout, or be the items of an array.
func ReadEvents(path string, each func(Event)) error {
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	if err := parseEvents(text, each); err != nil {
		return fmt.Errorf("%s:%w", path, err)
	}
	return nil
}

// between is what may stand between two objects: space, the punctuation of an array, and the
// byte order marks of files that were joined.
const between = " \t\r\n,[]\uFEFF"

// parseEvents returns an error that starts with the number of a line.
func parseEvents(text string, each func(Event)) error {
	var decoder event.JSONDecoder
	var arena event.Arena
	for line := 1; ; {
		start := strings.TrimLeft(text, between)
		line += strings.Count(text[:len(text)-len(start)], "\n")
		if start == "" {
			return nil
		}
		arena.Reset()
		v, rest, err := decoder.Next(&arena, start)
		if err != nil || v.Object() == nil {
			return explain(start, line, err)
		}
		written := strings.TrimSpace(start[:len(start)-len(rest)])
		each(Event{v.Object(), written, line})
		line += strings.Count(written, "\n")
		text = start[len(written):]
	}
}

// explain says why text, which starts at a line, does not start with an object.
func explain(text string, line int, err error) error {
	bad, isJSON := errors.AsType[*event.JSONError](err)
	if !isJSON || text[0] != '{' {
		return fmt.Errorf("%d: this is not a JSON object; the file must hold only events, as the json_lines codec writes them", line)
	}
	offset := min(bad.Offset, len(text))
	line += strings.Count(text[:offset], "\n")
	if strings.HasPrefix(strings.TrimSpace(text[offset:]), "=>") {
		return fmt.Errorf("%d: this is the output of the rubydebug codec; write the events with codec => json_lines", line)
	}
	return fmt.Errorf("%d: the JSON is not valid: %s", line, bad.Reason)
}
