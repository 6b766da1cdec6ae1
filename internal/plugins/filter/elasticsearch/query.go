package elasticsearch

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/jsontemplate"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/textview"
)

// search is one search: its indices, and its request as one line of JSON.
type search struct {
	index string
	body  []byte
}

func (f *searcher) build(e *event.Event) (key string, s search, err error) {
	if s.index, err = f.index(e); err != nil {
		return "", s, err
	} else if s.index == "." || s.index == ".." { // in a URL, a proxy would resolve it
		return "", s, fmt.Errorf("%q cannot be the name of an index", s.index)
	}
	if f.QueryTemplate != "" {
		if s.body, err = jsontemplate.Append(nil, f.template, e); err != nil {
			return "", s, fmt.Errorf("query_template: %w", err)
		}
	} else {
		query, err := f.Query.AppendEscaped(nil, e, f.escape)
		if err != nil {
			return "", s, err
		}
		s.body = append(event.AppendJSONString([]byte(`{"query":{"query_string":{"query":`), textview.Of(query)), f.afterQuery...)
	}
	return s.index + "\n" + string(s.body), s, nil
}

func (f *searcher) index(e *event.Event) (string, error) {
	if lookup.IsOneField(f.Index) {
		return f.Index.Text(e)
	}
	var widens error
	index, err := f.Index.AppendEscaped(nil, e, func(dst []byte, text string) []byte {
		if strings.ContainsAny(text, ",*") {
			widens = fmt.Errorf("%.60q would add indices to the search", text)
		}
		return append(dst, text...)
	})
	if err == nil {
		err = widens
	}
	return string(index), err
}

// requestTail returns what follows the query string in every request.
func requestTail(o *Options) []byte {
	tail := strconv.AppendInt([]byte(`}},"size":`), int64(o.ResultSize), 10)
	var order []event.Value
	for key := range strings.SplitSeq(o.Sort, ",") {
		key = strings.TrimSpace(key)
		if i := strings.LastIndexByte(key, ':'); i >= 0 {
			by := new(event.Object)
			by.Set(nil, key[:i], event.String(key[i+1:]))
			order = append(order, by.Value())
		} else if key != "" {
			order = append(order, event.String(key))
		}
	}
	if o.EnableSort && len(order) > 0 {
		tail = event.Array(order...).AppendJSON(append(tail, `,"sort":`...))
	}
	return append(tail, '}')
}

// appendTerm appends text to a query string as a term, or as part of the phrase that is open.
func appendTerm(query []byte, text string) []byte {
	inPhrase := false
	for i := 0; i < len(query); i++ {
		switch query[i] {
		case '\\':
			i++
		case '"':
			inPhrase = !inPhrase
		}
	}
	special := `+-=&|!(){}[]^"~*?:\/ ` + "\t\r\n\u3000"
	startsTerm := len(query) == 0 || strings.IndexByte(":( ", query[len(query)-1]) >= 0
	switch {
	case inPhrase:
		special = `"\`
	// Only quotes keep a leading < or > from making a range.
	case startsTerm && (text == "" || text[0] == '<' || text[0] == '>'):
		return append(appendTerm(append(query, '"'), text), '"')
	case text == "AND" || text == "OR" || text == "NOT" || text == "TO":
		query = append(query, '\\')
	}
	for _, r := range text {
		if strings.ContainsRune(special, r) {
			query = append(query, '\\')
		}
		query = append(query, string(r)...)
	}
	return query
}
