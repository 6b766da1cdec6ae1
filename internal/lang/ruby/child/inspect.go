package child

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// Source is a piece of code to inspect.
type Source struct {
	Code string
	// InBlock says that the code is the body of a block, as that of a filter is.
	InBlock bool
}

// Report is what parsing a piece of code shows.
type Report struct {
	// Syntax is the first syntax error, or empty. It is at Line, counted from 1, and Column, which
	// is 0 if Ruby did not say.
	Syntax       string
	Line, Column int
	// Global and Own name something by which the code keeps state of that reach, or are empty.
	// Local is one of its top-level local variables.
	Global, Own, Local string
	// Constants and Methods are the names that it defines, and Uses those that it reads or calls.
	Constants, Methods, Uses []string
	// ChangesStrings says that the code may change a string in place.
	ChangesStrings bool
	// Fields are the only top-level fields that the code can reach, or nil if it could reach any.
	Fields []string
}

// Inspect has one short-lived ruby parse the sources. None of their code runs.
func Inspect(ruby string, sources []Source) ([]Report, error) {
	e := newWire()
	e.Reset("")
	e.Array(len(sources))
	for _, s := range sources {
		e.Value(event.Array(event.String(s.Code), event.Bool(s.InBlock)))
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, ruby, "--disable=gems,rubyopt", "-EUTF-8", "-e", shimFile("inspect"))
	cmd.Stdin, cmd.Stderr = bytes.NewReader(e.Bytes), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.300s", ruby, err, stderr.String())
	}
	v, err := e.decode(nil, string(out))
	if err != nil {
		return nil, err
	}
	reports := make([]Report, len(sources))
	for i := range reports {
		reports[i] = report(item(v.Items(), i).Object(), sources[i].Code)
	}
	return reports, nil
}

func report(facts *event.Object, code string) Report {
	get := func(key string) event.Value {
		v, _ := facts.Get(key)
		return v
	}
	list := func(key string) (names []string) {
		for _, name := range get(key).Items() {
			names = append(names, name.Text())
		}
		return names
	}
	if message := get("error").Text(); message != "" {
		return syntaxReport(message, strings.Split(code, "\n"))
	}
	var fields []string
	if !get("references").IsNull() {
		fields = []string{event.TagsKey}
		for _, ref := range list("references") {
			if p, err := event.ParsePath(ref); err == nil && !slices.Contains(fields, p.Keys()[0]) {
				fields = append(fields, p.Keys()[0])
			}
		}
	}
	return Report{Fields: fields, ChangesStrings: get("changes").Bool(), Global: get("global").Text(), Own: get("own").Text(), Local: get("locals").Text(),
		Constants: list("constants"), Methods: list("methods"), Uses: list("uses")}
}

// syntaxReport reads "code:LINE: message", which may be followed by an excerpt and a caret.
func syntaxReport(message string, code []string) Report {
	lines := append(strings.Split(message, "\n"), "", "")
	number, text, _ := strings.Cut(strings.TrimPrefix(lines[0], "code:"), ": ")
	line, err := strconv.Atoi(number)
	if err != nil {
		return Report{Syntax: lines[0], Line: 1}
	}
	r := Report{Syntax: text, Line: min(max(line, 1), len(code))}
	excerpt, caret := strings.TrimPrefix(lines[1], "..."), strings.IndexByte(lines[2], '^')
	caret -= len(lines[1]) - len(excerpt)
	source := code[r.Line-1]
	if at := strings.Index(source, strings.TrimSuffix(excerpt, "...")); r.Line == line && at >= 0 && caret >= 0 && at+caret <= len(source) {
		r.Column = len([]rune(source[:at+caret])) + 1
	}
	return r
}
