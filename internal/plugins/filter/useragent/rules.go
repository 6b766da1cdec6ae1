package useragent

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/ua-parser/uap-go/uaparser"
	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/text/yamltext"
)

// The sections of a definitions file. In each, the first rule that matches counts.
const (
	browsers = iota
	systems
	devices
	sectionCount
)

var sectionNames = [sectionCount]string{"user_agent_parsers", "os_parsers", "device_parsers"}

// ruleSet is a definitions file. It is safe for concurrent use.
type ruleSet struct {
	rules []rule
	// bounds[i] up to bounds[i+1] are the rules of section i.
	bounds    [sectionCount + 1]int
	prefilter *prefilter
}

type rule struct {
	line int
	// compile is put off for built-in rules, few of which any one site needs.
	compile func() (*regex.Regexp, error)
	// templates give the family and up to four parts of its version, with $1 for a group.
	templates naming
}

type naming [5]string

var builtInRules = sync.OnceValues(func() (*ruleSet, error) {
	rules, errs := parseRules("uap-go", withLostRule(uaparser.DefinitionYaml))
	return rules, errors.Join(errs...)
})

// withLostRule mends uap-go's copy of the definitions. Its build drops each line with a # as a
// comment, and with those the regex for the "os/macos#22.4.0" of the AWS SDKs. That rule's
// replacements then read as part of the Roku rule before it.
func withLostRule(definitions []byte) []byte {
	const (
		before = "  - regex: '^(Roku)/DVP-(\\d+)\\.(\\d+)'\n"
		lost   = "  - regex: 'os/macos#?(\\d*)\\.?(\\d*)\\.?(\\d*)'\n"
		after  = "    os_replacement: 'Mac OS X'\n"
	)
	return bytes.Replace(definitions, []byte(before+after), []byte(before+lost+after), 1)
}

// readRules loads a user's file, and returns everything that is wrong with it.
func readRules(path string) (*ruleSet, []error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, []error{err}
	}
	set, errs := parseRules(path, []byte(text))
	if len(errs) > 0 {
		return nil, errs
	}
	for _, r := range set.rules {
		if _, err := r.compile(); err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", path, r.line, err))
		}
	}
	return set, errs
}

func parseRules(file string, text []byte) (*ruleSet, []error) {
	var sections map[string]yaml.Node
	if err := yamltext.Unmarshal(string(text), &sections); err != nil {
		return nil, []error{fmt.Errorf("%s: %w", file, err)}
	}
	set := new(ruleSet)
	var required [][][]string
	var errs []error
	for section, name := range sectionNames {
		list := sections[name]
		if list.Kind != yaml.SequenceNode {
			errs = append(errs, fmt.Errorf("%s has no list called %s", file, name))
			continue
		}
		for _, item := range list.Content {
			if literals, err := set.add(section, item); err != nil {
				errs = append(errs, fmt.Errorf("%s:%d: %w", file, item.Line, err))
			} else {
				required = append(required, literals)
			}
		}
		set.bounds[section+1] = len(set.rules)
	}
	set.prefilter = newPrefilter(required)
	return set, errs
}

// add returns the required literals of the new rule.
func (set *ruleSet) add(section int, item *yaml.Node) ([][]string, error) {
	get := func(key string) string {
		for i := 0; item.Kind == yaml.MappingNode && i+1 < len(item.Content); i += 2 {
			if item.Content[i].Value == key {
				return cmp.Or(item.Content[i+1].Alias, item.Content[i+1]).Value
			}
		}
		return ""
	}
	pattern, options := fromJava(get("regex")), regex.Options{}
	if pattern == "" {
		return nil, errors.New("the entry has no regex")
	}
	r := rule{line: item.Line}
	switch section {
	case browsers:
		r.templates = naming{cmp.Or(get("family_replacement"), "$1"), cmp.Or(get("v1_replacement"), "$2"), "$3", "$4", "$5"}
		if v2 := get("v2_replacement"); v2 != "" { // in Logstash it ends the version
			r.templates[2], r.templates[3], r.templates[4] = v2, "", ""
		}
	case systems:
		r.templates = naming{
			cmp.Or(get("os_replacement"), "$1"), cmp.Or(get("os_v1_replacement"), "$2"),
			cmp.Or(get("os_v2_replacement"), "$3"), cmp.Or(get("os_v3_replacement"), "$4"), "$5",
		}
	case devices:
		r.templates, options.IgnoreCase = naming{cmp.Or(get("device_replacement"), "$1")}, get("regex_flag") == "i"
	}
	literals, err := regex.LiteralsOf(pattern, options)
	if err != nil {
		return nil, err
	}
	r.compile = sync.OnceValues(func() (*regex.Regexp, error) { return regex.Compile(pattern, options) })
	set.rules = append(set.rules, r)
	return literals, nil
}

// fromJava respells what Java's dialect, in which the definitions are read by Logstash, means
// differently from Ruby's: ^ and $ are the ends of the text, and a named group has a number.
func fromJava(pattern string) string {
	var out strings.Builder
	classes := 0
	for i := 0; i < len(pattern); i++ {
		text := pattern[i : i+1]
		switch rest := pattern[i:]; {
		case text == `\` && len(rest) > 1:
			text = rest[:2]
			i++
		case text == "[":
			classes++
		case text == "]" && classes > 0:
			classes--
		case classes > 0:
		case text == "^":
			text = `\A`
		case text == "$":
			text = `\Z`
		case strings.HasPrefix(rest, "(?<") && len(rest) > 3 && rest[3] != '=' && rest[3] != '!':
			i += max(strings.IndexByte(rest, '>'), 0)
		}
		out.WriteString(text)
	}
	return out.String()
}
