package translate

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/internal/text/refresh"
	"github.com/sluice/sluice/plugin"
)

// reader reads one version of a dictionary file.
type reader struct {
	*Options
	*plugin.Problems
	limits  plugin.Limits
	into    *dictionary
	aliased int // YAML nodes reached through aliases
	warned  bool
}

func formatOf(path plugin.File) func(*reader, string) {
	switch strings.ToLower(filepath.Ext(string(path))) {
	case ".yml", ".yaml":
		return (*reader).readYAML
	case ".json":
		return (*reader).readJSON
	case ".csv":
		return (*reader).readCSV
	}
	return nil
}

func parser(o *Options, limits plugin.Limits) refresh.Parser[dictionary] {
	return func(text string, old *dictionary, problems *plugin.Problems) *dictionary {
		r := &reader{Options: o, Problems: problems, limits: limits, into: newDictionary(min(strings.Count(text, "\n"), len(text)/8))}
		if strings.HasPrefix(text, "```") {
			problems.Errorf(plugin.CodeSyntax, r.at(1, 1), "the dictionary starts with a Markdown fence").Hintf("remove the lines of backticks")
			return nil
		}
		formatOf(o.Path)(r, text)
		d := r.into
		if len(d.entries) == 0 && len(*problems) == 0 {
			problems.Warnf(plugin.CodeSuspicious, r.at(1, 1), "the dictionary has no entries")
		}
		if old != nil && o.RefreshBehaviour == "merge" {
			d = d.over(old)
		}
		d.prepare(o, limits, problems, func(e *entry) plugin.Pos { return r.at(e.line, 1) })
		return d
	}
}

func (r *reader) at(line, column int) plugin.Pos {
	return plugin.Pos{File: string(r.Path), Line: line, Column: column}
}

func (r *reader) readJSON(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	v, err := (&event.JSONDecoder{Decimals: true, MaxDepth: r.limits.Nesting}).Parse(nil, text)
	if bad, ok := errors.AsType[*event.JSONError](err); ok {
		r.Errorf(plugin.CodeSyntax, r.at(1, 1).Advance(text[:min(bad.Offset, len(text))]), "the dictionary is not valid JSON: %v", err)
		return
	}
	if v.Object() == nil {
		r.Errorf(plugin.CodeSyntax, r.at(1, 1), "the dictionary is of type %s, not an object", v.Kind()).Hintf(`write {"key": "value"}`)
	}
	for _, field := range v.Object().Fields() {
		r.into.set(field.Key, field.Value, 0)
	}
}

// eachRow visits the rows that have a key, until visit returns false.
func eachRow(text, separator string, visit func(cells []event.Value, line int) bool) (faultAt int, err error) {
	dialect := csvrow.NewDialect(separator, `"`)
	var cells []event.Value
	for s, line := text, 1; s != ""; {
		var rest string
		if cells, rest, err = dialect.AppendRow(cells[:0], s, nil); err != nil {
			return len(text) - len(rest), err
		}
		empty := !slices.ContainsFunc(cells, func(v event.Value) bool { return v.Text() != "" })
		if !empty && !cells[0].IsNull() && !visit(cells, line) {
			break
		}
		line += 1 + strings.Count(s[:len(s)-len(rest)], "\n")
		s = rest[min(1, len(rest)):]
	}
	return 0, nil
}

// separatorOf returns a comma, unless that leaves rows without a value while another separator
// that spreadsheets use gives every row one.
func separatorOf(text string) string {
	for _, separator := range []string{",", ";", "\t"} {
		pairs := true
		_, err := eachRow(text, separator, func(cells []event.Value, _ int) bool {
			pairs = len(cells) > 1
			return pairs
		})
		if pairs && err == nil {
			return separator
		}
	}
	return ","
}

func (r *reader) readCSV(text string) {
	var separator string
	if len(text) > 5 && text[:4] == "sep=" && text[5] == '\n' {
		separator, text = text[4:5], text[5:]
	} else if separator = separatorOf(text); separator != "," {
		r.Warnf(plugin.CodeSuspicious, r.at(1, 1), "the dictionary is read with %q between key and value", separator).
			Hintf("Logstash reads only commas; if the whole lines are the keys, put them in quotes")
	}
	at, err := eachRow(text, separator, func(cells []event.Value, line int) bool {
		r.into.set(cells[0].Text(), append(cells, event.Null())[1], line)
		return true
	})
	if err != nil {
		r.Errorf(plugin.CodeSyntax, r.at(1, 1).Advance(text[:at]), "the dictionary is not valid CSV: %v", err).
			Hintf("put the whole value in quotes, and double each quote inside it")
	}
}
