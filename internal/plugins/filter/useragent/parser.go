package useragent

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/textview"
)

// parser applies a rule set, for one goroutine.
type parser struct {
	set       *ruleSet
	scan      scan
	matchers  []*regex.Matcher // by rule, made on first use
	stepLimit int
	text      []byte // holds the strings of the latest client that are made of several parts
}

func newParser(set *ruleSet, stepLimit int) *parser {
	return &parser{set: set, scan: scan{prefilter: set.prefilter}, matchers: make([]*regex.Matcher, len(set.rules)), stepLimit: stepLimit}
}

// parse names the client. The strings of the result may point into agent, and are only valid
// until the next call.
func (p *parser) parse(agent string) (client, error) {
	p.scan.run(agent)
	p.text = p.text[:0]
	var found [sectionCount]naming
	for section := range found {
		var err error
		if found[section], err = p.first(section, agent); err != nil {
			return client{}, err
		}
	}
	browser, system := found[browsers], found[systems]
	c := client{
		name: browser[0], major: browser[1], minor: browser[2], patch: browser[3], version: p.browserVersion(&browser, agent),
		osName: system[0], osMajor: system[1], osMinor: system[2], osPatch: system[3], osVersion: p.systemVersion(&system),
		osFull: system[0], device: found[devices][0],
	}
	if c[osVersion] != "" {
		c[osFull] = p.join(" ", c[osName], c[osVersion])
	}
	return c, nil
}

// first applies the first rule of a section that matches and gives a family.
func (p *parser) first(section int, agent string) (naming, error) {
	for i := p.scan.next(p.set.bounds[section]); i < p.set.bounds[section+1]; i = p.scan.next(i + 1) {
		m, err := p.matcher(i)
		if err != nil {
			return naming{}, err
		}
		if matched, err := m.Find(agent, 0); err != nil {
			return naming{}, err
		} else if !matched {
			continue
		}
		n := p.set.rules[i].templates
		for k, template := range n {
			n[k] = p.expand(template, m, agent)
		}
		if section == devices {
			n[0] = strings.TrimSpace(n[0])
		}
		if n[0] != "" {
			return n, nil
		}
	}
	return naming{"Other"}, nil
}

func (p *parser) matcher(rule int) (*regex.Matcher, error) {
	if p.matchers[rule] == nil {
		re, err := p.set.rules[rule].compile()
		if err != nil {
			return nil, err
		}
		p.matchers[rule] = re.NewMatcher()
		p.matchers[rule].SetStepLimit(p.stepLimit)
	}
	return p.matchers[rule], nil
}

// join is strings.Join into p.text.
func (p *parser) join(separator string, parts ...string) string {
	start := len(p.text)
	for i, part := range parts {
		if i > 0 {
			p.text = append(p.text, separator...)
		}
		p.text = append(p.text, part...)
	}
	return textview.Of(p.text[start:])
}

// expand fills in $0 to $9. A group that took no part is empty.
func (p *parser) expand(template string, m *regex.Matcher, agent string) string {
	out := ""
	for i := 0; i+1 < len(template); i++ {
		if group := template[i+1] - '0'; template[i] == '$' && group <= 9 {
			start, end := m.Group(int(group))
			out = p.concat(p.concat(out, template[:i]), agent[max(start, 0):max(end, 0)])
			template, i = template[i+2:], -1
		}
	}
	return p.concat(out, template)
}

func (p *parser) concat(a, b string) string {
	switch {
	case a == "":
		return b
	case b == "":
		return a
	}
	return p.join("", a, b)
}

// parts returns the version of n, up to the first part that is missing.
func parts(n *naming) []string {
	if i := slices.Index(n[1:], ""); i >= 0 {
		return n[1 : 1+i]
	}
	return n[1:]
}

// browserVersion also takes a fourth number that follows three in the agent, if a space ends it.
func (p *parser) browserVersion(n *naming, agent string) string {
	known := parts(n)
	version := p.join(".", known...)
	if len(known) == 3 {
		_, rest, _ := strings.Cut(agent, version)
		if rest, _, ended := strings.Cut(rest, " "); ended && strings.HasPrefix(rest, ".") && isNumber(rest[1:]) {
			return p.concat(version, rest)
		}
	}
	return version
}

// systemVersion puts a space after a first part that is a word, as in "RT 8.1".
func (p *parser) systemVersion(n *naming) string {
	known := parts(n)
	if len(known) > 1 && !isNumber(known[0]) {
		return p.join(" ", known[0], p.join(".", known[1:]...))
	}
	return p.join(".", known...)
}

func isNumber(s string) bool { return s == "0" || s != "" && s[0] != '0' && rubystr.AllDigits(s) }
