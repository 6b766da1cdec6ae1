package prune

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/plugin"
)

// maxMatchers bounds the expressions that a worker keeps for the templates of one filter.
const maxMatchers = 256

// rule is one list of names, or one entry of a hash of values.
type rule struct {
	whitelist bool
	field     text
	patterns  []text
	// union is the patterns as one expression, if none is a template.
	union   *regex.Regexp
	matcher *regex.Matcher // of union; a fork's own, made on first use
}

// text is an option's text, and its template if it is to be filled in.
type text struct {
	written  string
	template event.Template
}

func (t *text) fill(e *event.Event) (string, error) {
	if t.template.IsStatic() {
		return t.written, nil
	}
	return t.template.Text(e)
}

type compiler struct {
	env         *plugin.Env
	interpolate bool
}

func (c compiler) text(option, written string) text {
	t := text{written: written}
	if c.interpolate {
		t.template = event.ParseTemplate(written)
	}
	if err := t.template.Err(); err != nil {
		c.env.Warnf(plugin.CodeSuspicious, c.env.Within(option, written), "in %s, %v", option, err).Hintf("this fails for every event that reaches it")
	}
	return t
}

func (c compiler) rule(option string, whitelist bool, field string, patterns ...string) rule {
	r, fixed := rule{whitelist: whitelist, field: c.text(option, field)}, true
	if strings.HasPrefix(field, "[") {
		c.env.Warnf(plugin.CodeSuspicious, c.env.Within(option, field), "%s takes the names of top-level fields, not references such as %s", option, field).
			Hintf("write the name without brackets")
	}
	for _, pattern := range patterns {
		t := c.text(option, pattern)
		r.patterns = append(r.patterns, t)
		if !t.template.IsStatic() || c.compile(option, pattern) == nil {
			fixed = false
		}
	}
	if fixed {
		source, _ := r.source(nil) // there is nothing to fill in
		r.union = c.compile(option, source)
	}
	return r
}

func (c compiler) compile(option, pattern string) *regex.Regexp {
	re, err := regex.Compile(pattern, regex.Options{})
	if err != nil {
		c.env.Errorf(plugin.CodeInvalidOption, c.env.Within(option, pattern), "in %s, %q: %v", option, pattern, err).
			Hintf("put a backslash before a character that should stand for itself")
	}
	return re
}

func (r *rule) source(e *event.Event) (string, error) {
	choices := make([]string, len(r.patterns))
	for i := range r.patterns {
		var err error
		if choices[i], err = r.patterns[i].fill(e); err != nil {
			return "", err
		}
	}
	return "(?:" + strings.Join(choices, ")|(?:") + ")", nil
}

// matcher returns the worker's matcher of r for one event.
func (f *filter) matcher(r *rule, e *event.Event) (*regex.Matcher, error) {
	if r.union != nil {
		if r.matcher == nil {
			r.matcher = f.newMatcher(r.union)
		}
		return r.matcher, nil
	}
	source, err := r.source(e)
	if err != nil {
		return nil, err
	}
	if f.templated[source] == nil {
		re, err := regex.Compile(source, regex.Options{})
		if err != nil {
			return nil, err
		}
		if f.templated == nil || len(f.templated) == maxMatchers {
			f.templated = map[string]*regex.Matcher{}
		}
		f.templated[source] = f.newMatcher(re)
	}
	return f.templated[source], nil
}

func (f *filter) newMatcher(re *regex.Regexp) *regex.Matcher {
	m := re.NewMatcher()
	m.SetStepLimit(f.stepLimit)
	return m
}
