package join

import (
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/internal/text/parser"
	"github.com/sluice/sluice/plugin"
)

// builtInPatience is how long the built-in parsers wait for the next line.
const builtInPatience = 4 * time.Second

// BuiltIn returns the names of the multiline parsers that need no definition.
func BuiltIn() []string { return []string{"cri", "docker", "go", "java", "python", "ruby"} }

// Parse makes fields of a line. Their time is null if the line gives none.
type Parse func(a *event.Arena, line string) (fields *event.Object, time event.Value, ok bool)

// definition is a multiline parser as a config writes it.
type definition struct {
	Type       string        `opt:"type" default:"regex" enum:"regex,endswith,equal"`
	Rules      [][]string    `opt:"rules"`
	Match      string        `opt:"match_string"`
	Negate     bool          `opt:"negate"`
	KeyContent string        `opt:"key_content"`
	KeyPattern string        `opt:"key_pattern"`
	KeyGroup   string        `opt:"key_group"`
	Timeout    time.Duration `opt:"flush_timeout" default:"4" min:"0"`
	Parser     event.Value   `opt:"parser"`
}

// Parser is one of Fluent Bit's multiline parsers. It is safe for concurrent use.
type Parser struct {
	Kind
	// KeyContent is the field with the text to be joined.
	KeyContent string
	// keyPattern is the field that match is compared with, if not that. keyGroup keeps lines apart.
	keyPattern, keyGroup string

	// Without rules, a joined line ends with the line that is match or, with suffix, ends in it.
	rules          *Rules
	match          string
	suffix, negate bool

	parse       Parse
	cri, docker bool
}

// Parsers returns the multiline parsers that an option lists, by name or definition, and reports
// what is wrong with them. Those with rules join at most limit bytes.
func Parsers(option string, limit plugin.Size, env *plugin.Env) (parsers []*Parser) {
	written := graph.Find(load.SiteOf(env).Vertex.Options, option)
	if written == nil {
		return nil
	}
	items := written.Value.Items
	if written.Value.Kind != graph.List {
		items = []graph.Value{written.Value}
	}
	for _, item := range items {
		newParser := builtIn
		if item.Kind == graph.Map {
			newParser = defined
		}
		p := newParser(item, env)
		p.Limit = env.Limits.EventBytes
		if p.rules != nil && limit > 0 {
			p.Limit = min(p.Limit, int(limit))
		}
		parsers = append(parsers, p)
	}
	return parsers
}

func builtIn(written graph.Value, env *plugin.Env) *Parser {
	name, _ := load.SiteOf(env).Variables.Expand(written.Text) // the loader reports what is wrong with it
	p := &Parser{Kind: Kind{Patience: builtInPatience}}
	switch rules := fluentBitTraces(name); {
	case name == "cri":
		p.cri, p.KeyContent, p.keyGroup, p.keyPattern, p.match = true, "log", "stream", "_p", "F"
	case name == "docker":
		p.docker, p.KeyContent, p.keyGroup, p.match, p.suffix = true, "log", "stream", "\n", true
	case rules != nil:
		p.compile(rules, written.Pos, env)
	default:
		env.Errorf(plugin.CodeInvalidOption, written.Pos, "there is no multiline parser named %q", name).
			Hintf("%s", spelling.Hint(name, BuiltIn(), "define one, or use one of "+strings.Join(BuiltIn(), ", ")))
	}
	return p
}

func defined(written graph.Value, env *plugin.Env) *Parser {
	d, _ := load.DecodeSettings[definition](written.Entries, load.SiteOf(env).Variables, env.Problems)
	p := &Parser{
		Kind: Kind{Patience: d.Timeout}, KeyContent: d.KeyContent, keyPattern: d.KeyPattern, keyGroup: d.KeyGroup,
		match: d.Match, suffix: d.Type == "endswith", negate: d.Negate,
	}
	p.parse = NewParse(d.Parser, written.Pos, env)
	if d.Type == "endswith" || d.Type == "equal" {
		if d.Match == "" {
			env.Errorf(plugin.CodeMissingOption, written.Pos, "a multiline parser of the type %s needs match_string", d.Type)
		}
		return p
	}
	var rules []Rule
	for _, r := range d.Rules {
		if len(r) < 2 || len(r) > 3 {
			env.Errorf(plugin.CodeInvalidOption, written.Pos, "the rule %q is not a state, a regular expression and the next state", r)
			return p
		}
		rules = append(rules, Rule{r[0], r[1], strings.Join(r[2:], "")})
	}
	p.compile(rules, written.Pos, env)
	return p
}

func (p *Parser) compile(rules []Rule, at plugin.Pos, env *plugin.Env) {
	var err error
	if p.rules, err = Compile(rules, env); err != nil {
		env.Errorf(plugin.CodeInvalidOption, at, "this multiline parser is wrong: %v", err)
	}
}

// NewParse returns the parser that an option names or defines, or nil if it is unset or wrong.
func NewParse(written event.Value, at plugin.Pos, env *plugin.Env) Parse {
	if written.IsNull() {
		return nil
	}
	p, err := parser.New(written, env.Limits)
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, at, "%v", err)
		return nil
	}
	return p.Parse
}
