package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// ConcealProblems returns copies of problems and their sources that hide what Conceal does. The
// sources are only fit for Render.
func ConcealProblems(problems plugin.Problems, sources []Source, catalog load.Catalog) (plugin.Problems, []Source) {
	problems, sources = slices.Clone(problems), slices.Clone(sources)
	for i, s := range sources {
		if !slices.ContainsFunc(problems, func(p plugin.Problem) bool { return p.File == s.Name }) {
			continue
		}
		g, _ := Parse([]Source{s}, Options{}) // what it cannot read is still masked by its looks
		c := newConcealer(catalog)
		c.vertices(g.Vertices)
		sources[i].Text = c.source(s)
		for j := range problems {
			if p := &problems[j]; p.File == s.Name {
				p.Message, p.Hint = c.withoutQuotations(p.Message), c.withoutQuotations(p.Hint)
			}
		}
	}
	for i := range problems {
		problems[i].Message = collapse(maskPaths(problems[i].Message))
	}
	return problems, sources
}

// withoutQuotations hides the hidden values where a message quotes them.
func (c *concealer) withoutQuotations(message string) string {
	for _, v := range c.hidden {
		if strings.Contains(v.Text, "://") {
			message = strings.ReplaceAll(message, v.Text, collapse(v.masked))
		}
		message = strings.ReplaceAll(message, strconv.Quote(v.Text), strconv.Quote(collapse(v.masked)))
	}
	return message
}
