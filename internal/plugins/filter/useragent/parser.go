package useragent

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// parser applies a rule set, for one goroutine.
type parser struct {
	set       *ruleSet
	scan      scan
	matchers  []*regex.Matcher // by rule, made on first use
	stepLimit int
}

func newParser(set *ruleSet, stepLimit int) *parser {
	return &parser{set, scan{prefilter: set.prefilter}, make([]*regex.Matcher, len(set.rules)), stepLimit}
}

// parse names the client. The strings of the result may point into agent.
func (p *parser) parse(agent string) (client, error) {
	p.scan.run(agent)
	var found [sectionCount]naming
	for section := range found {
		var err error
		if found[section], err = p.first(section, agent); err != nil {
			return client{}, err
		}
	}
	browser, system := found[browsers], found[systems]
	c := client{
		name: browser[0], major: browser[1], minor: browser[2], patch: browser[3], version: browserVersion(browser, agent),
		osName: system[0], osMajor: system[1], osMinor: system[2], osPatch: system[3], osVersion: systemVersion(system),
		osFull: system[0], device: found[devices][0],
	}
	if c[osVersion] != "" {
		c[osFull] += " " + c[osVersion]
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
			n[k] = expand(template, m, agent)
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

// expand fills in $0 to $9. A group that took no part is empty.
func expand(template string, m *regex.Matcher, agent string) string {
	out := ""
	for i := 0; i+1 < len(template); i++ {
		if group := template[i+1] - '0'; template[i] == '$' && group <= 9 {
			start, end := m.Group(int(group))
			out += template[:i] + agent[max(start, 0):max(end, 0)]
			template, i = template[i+2:], -1
		}
	}
	return out + template
}

// parts returns the version of n, up to the first part that is missing.
func parts(n *naming) []string {
	if i := slices.Index(n[1:], ""); i >= 0 {
		return n[1 : 1+i]
	}
	return n[1:]
}

// browserVersion also takes a fourth number that follows three in the agent, if a space ends it.
func browserVersion(n naming, agent string) string {
	known := parts(&n)
	version := strings.Join(known, ".")
	if len(known) == 3 {
		_, rest, _ := strings.Cut(agent, version)
		if rest, _, ended := strings.Cut(rest, " "); ended && strings.HasPrefix(rest, ".") && isNumber(rest[1:]) {
			return version + rest
		}
	}
	return version
}

// systemVersion puts a space after a first part that is a word, as in "RT 8.1".
func systemVersion(n naming) string {
	known := parts(&n)
	if len(known) > 1 && !isNumber(known[0]) {
		return known[0] + " " + strings.Join(known[1:], ".")
	}
	return strings.Join(known, ".")
}

func isNumber(s string) bool { return s == "0" || s != "" && s[0] != '0' && rubystr.AllDigits(s) }
