package useragent

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ua-parser/uap-go/uaparser"
	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const chrome = `"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/79.0.3945.130 Safari/537.36"`

func TestFields(t *testing.T) {
	const other = `"name":"Other","device":"Other","os":"Other","os_name":"Other","os_full":"Other"`
	const ecs = `"name":"Chrome","version":"79.0.3945.130","device":{"name":"Other"},"os":{"name":"Windows","version":"10","full":"Windows 10"`
	const meta = `"@metadata":{"filter":{"user_agent":{"version":{"major":"79","minor":"0","patch":"3945"},"os":{"version":{"major":"10"}}}}}`
	one := plugintest.One
	plugintest.Filter(t, Spec(),
		one("legacy", `{"source":"a","target":"a"}`, `{"a":`+chrome+`}`, `{"a":{"name":"Chrome","device":"Other","major":"79","minor":"0","patch":"3945",
			"version":"79.0.3945.130","os":"Windows","os_name":"Windows","os_major":"10","os_version":"10","os_full":"Windows 10"}}`),
		one("ECS", `{"source":"a","ecs_compatibility":"v8","remove_field":"a"}`, `{"a":`+chrome+`}`, `{"user_agent":{`+ecs+`}},`+meta+`}`),
		one("adds to what is there", `{"source":"[t][original]","target":"t","ecs_compatibility":"v1"}`,
			`{"t":{"original":`+chrome+`,"os":{"kernel":1}}}`, `{"t":{"original":`+chrome+`,`+ecs+`,"kernel":1}},`+meta+`}`),
		one("array", `{"source":"a"}`, `{"a":["-","curl/8.0"]}`, `{"a":["-","curl/8.0"],`+other+`}`),
		one("prefix", `{"source":"a","prefix":"u."}`, `{"a":"-"}`, `{"a":"-","u.name":"Other","u.device":"Other","u.os":"Other","u.os_name":"Other","u.os_full":"Other"}`),
		one("target is text", `{"source":"a","target":"t"}`, `{"a":"-","t":"x"}`, `{"a":"-","t":"x","tags":["_filterfailure"]}`),
		plugintest.Case{
			Name: "nothing to parse", Options: `{"source":"a","add_tag":"ok"}`,
			In: []string{`{}`, `{"a":""}`, `{"a":[]}`, `{"a":{"k":1}}`, `{"a":1}`}, Want: []string{`{}`, `{"a":""}`, `{"a":[]}`, `{"a":{"k":1}}`, `{"a":1,"tags":["_filterfailure"]}`},
		},
		plugintest.Case{
			Name: "an edit does not reach the cache", Options: `{"source":"a","target":"a","add_field":{"[a][n]":"%{n}"},"lru_cache_size":1}`,
			In: []string{`{"a":"-","n":1}`, `{"a":"-","n":2}`}, Want: []string{`{"n":1,"a":{"n":"1",` + other + `}}`, `{"n":2,"a":{"n":"2",` + other + `}}`},
		},
	)
}

func withRegexes(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "regexes.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`{"source":"a","target":"a","regexes":%q}`, path)
}

func TestRegexesFile(t *testing.T) {
	options := withRegexes(t, "\uFEFF"+strings.ReplaceAll(`user_agent_parsers:
  - regex: '^(?<app>Till)/(\d+)\.(\d+)\.(\d+)'
    family_replacement: 'Shop $1'
os_parsers:
  - regex: '(PosOS) (\w+)$'
    os_v2_replacement: 2
device_parsers:
  - regex: 'LANE (\d+)(x)?'
    regex_flag: i
    device_replacement: 'Lane $1 $2'
`, "\n", "\r\n"))
	plugintest.Filter(t, Spec(),
		plugintest.One("rules", options, `{"a":"Till/1.2.3.4 lane 7 PosOS Blue"}`, `{"a":{"name":"Shop Till","device":"Lane 7","major":"1","minor":"2","patch":"3",
			"version":"1.2.3.4","os":"PosOS","os_name":"PosOS","os_major":"Blue","os_minor":"2","os_version":"Blue 2","os_full":"PosOS Blue 2"}}`),
		plugintest.One("anchors are not by line", options, `{"a":"PosOS Blue\nTill/1.2.3"}`, `{"a":{"name":"Other","device":"Other","os":"Other","os_name":"Other","os_full":"Other"}}`),
	)
	problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), withRegexes(t, "user_agent_parsers:\n - regex: '('\n - family_replacement: x\nos_parsers: []\n"))
	for _, want := range []string{"regexes.yaml:2: ", "regexes.yaml:3: the entry has no regex", "no list called device_parsers"} {
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, want)
	}
}

func sampleAgents(t testing.TB) []string {
	text, err := os.ReadFile("testdata/agents.txt")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func builtInParser(t testing.TB) *parser {
	rules, err := builtInRules()
	if err != nil {
		t.Fatal(err)
	}
	return newParser(rules, 0)
}

func TestAgreesWithUAPGo(t *testing.T) {
	agents, random := sampleAgents(t), rand.New(rand.NewPCG(1, 2))
	for range 120 {
		a, b := agents[random.IntN(len(agents))], agents[random.IntN(len(agents))]
		agents = append(agents, strings.ToValidUTF8(a[:random.IntN(len(a)+1)]+b[random.IntN(len(b)+1):], "")+"1")
	}
	wantAgreement(t, agents)
}

func mendedDefinitions(t *testing.T) (d uaparser.RegexDefinitions) {
	if err := yaml.Unmarshal(withLostRule(uaparser.DefinitionYaml), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestTheRuleThatUAPGoLeavesOut(t *testing.T) {
	for agent, want := range map[string]string{
		"Roku/DVP-11.5 (11.5.0.1234-AB)":                     "Roku 11 5",
		"Boto3/1.28.62 ua/2.0 os/macos#22.4.0 md/arch#arm64": "Mac OS X 22 4",
		"aws-sdk-go-v2/1.18.0 os/macos lang/go/1.19.8":       "Mac OS X  ",
	} {
		c, err := builtInParser(t).parse(agent)
		if got := c[osName] + " " + c[osMajor] + " " + c[osMinor]; err != nil || got != want {
			t.Errorf("%s: %q, %v", agent, got, err)
		}
	}
}

// The replacements of a rule whose regex is lost join the rule before. There they repeat a key,
// or take a group that holds a name for a version.
func TestNoRuleHasTheReplacementsOfAnother(t *testing.T) {
	mendedDefinitions(t) // which refuses a repeated key
	rules, _ := builtInRules()
	for _, r := range rules.rules[rules.bounds[systems]:rules.bounds[systems+1]] {
		re, err := r.compile()
		if err != nil {
			t.Fatal(err)
		}
		if r.templates[1] == "$1" && regexp.MustCompile(`^(\\A)?\([A-Za-z ]+\)`).MatchString(re.String()) {
			t.Errorf("line %d takes the name in %s for a version", r.line, re)
		}
	}
}

func TestCacheKeepsToItsAllowance(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	loadtest.Of(l).Host.Budget = budget.New(16 << 20)
	in := plugintest.Start(t, l, `{"source":"a"}`)
	f := in.Plugin.(*filter)
	agent := func(i int) string { return strings.Repeat("x", 900) + strconv.Itoa(i) }
	for i := range 4000 {
		if _, err := f.lookUp(agent(i / 2)); err != nil {
			t.Fatal(err)
		}
	}
	bytes := 0
	for i := range 2000 {
		if _, ok := f.byAgent.Get(agent(i)); ok {
			bytes += len(agent(i))
		}
	}
	if held := int(loadtest.Of(l).Host.Budget.Report().Held); held > 1<<20 || bytes > held || bytes < held/2 {
		t.Errorf("%d bytes are cached, and %d charged", bytes, held)
	}
}

func wantAgreement(t *testing.T, agents []string) {
	reference, err := uaparser.New(uaparser.WithRegexDefinitions(mendedDefinitions(t)))
	if err != nil {
		t.Fatal(err)
	}
	p := builtInParser(t)
	for _, agent := range agents {
		c, err := p.parse(agent)
		u, o := reference.ParseUserAgent(agent), reference.ParseOs(agent)
		got := [...]string{c[name], c[major], c[minor], c[patch], c[osName], c[osMajor], c[osMinor], c[osPatch], c[device]}
		want := [...]string{u.Family, u.Major, u.Minor, u.Patch, o.Family, o.Major, o.Minor, o.Patch, reference.ParseDevice(agent).Family}
		if err != nil || got != want {
			t.Errorf("%q: got %q (%v), want %q", agent, got, err, want)
		}
	}
}

// FuzzPrefilter checks that no rule which matches is passed over.
func FuzzPrefilter(f *testing.F) {
	for _, agent := range sampleAgents(f) {
		f.Add(agent)
	}
	p := builtInParser(f)
	f.Fuzz(func(t *testing.T, agent string) {
		p.scan.run(agent)
		for rule := range p.matchers {
			m, err := p.matcher(rule)
			if err != nil {
				t.Fatal(err)
			}
			if matched, _ := m.Find(agent, 0); matched && p.scan.next(rule) != rule {
				t.Errorf("%q matches the rule on line %d, which the prefilter passes over", agent, p.set.rules[rule].line)
			}
		}
	})
}

func BenchmarkFilter(b *testing.B) {
	var events []string
	for _, agent := range sampleAgents(b) {
		events = append(events, fmt.Sprintf(`{"a":%q}`, agent))
	}
	b.Run("hit", func(b *testing.B) { plugintest.BenchmarkFilter(b, Spec(), `{"source":"a","target":"t"}`, events...) })
	b.Run("miss", func(b *testing.B) {
		plugintest.BenchmarkFilter(b, Spec(), `{"source":"a","target":"t","lru_cache_size":1}`, events...)
	})
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		parseRules("uap-go", uaparser.DefinitionYaml)
	}
}
