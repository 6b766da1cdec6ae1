package config

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Hidden stands for a secret in what Conceal returns.
const Hidden = "<hidden>"

// Conceal returns a copy of the graph, and the lines of each source by its name, fit for showing.
// It hides the options that plugins declare secret, whatever has a secret's name, and all of a URL
// but its scheme, host and port. A value that is just ${NAME} stays. It errs towards hiding.
func Conceal(g *graph.Graph, sources []Source, catalog load.Catalog) (*graph.Graph, map[string][]string) {
	c := newConcealer(catalog)
	shown := &graph.Graph{Vertices: c.vertices(g.Vertices)}
	lines := map[string][]string{}
	for _, s := range sources {
		lines[s.Name] = strings.Split(collapse(c.source(s)), "\n")
	}
	return shown, lines
}

type concealer struct {
	catalog load.Catalog
	// declared holds the names of secret options, by component.
	declared map[string]map[string]bool
	hidden   []hiddenValue
	// starts are the places where a vertex, an option or an edge starts, and so a secret has ended.
	starts []plugin.Pos
}

func newConcealer(catalog load.Catalog) *concealer {
	return &concealer{catalog: catalog, declared: map[string]map[string]bool{}}
}

// hiddenValue is a value, with its text masked character for character.
type hiddenValue struct {
	graph.Value
	masked string
}

func (c *concealer) vertices(vertices []*graph.Vertex) (copies []*graph.Vertex) {
	for _, original := range vertices {
		v := *original
		c.starts = append(c.starts, v.Pos)
		v.Options, v.Shards = c.options(v.Kind(), v.Name(), v.Options), c.vertices(v.Shards)
		copies = append(copies, &v)
	}
	return copies
}

func (c *concealer) options(kind plugin.Kind, name string, options []graph.Entry) []graph.Entry {
	declared := c.declaredBy(kind, name)
	options = slices.Clone(options)
	for i := range options {
		o := &options[i]
		c.starts = append(c.starts, o.Pos)
		if o.Key == "codec" && len(o.Value.Entries) == 1 && o.Value.Entries[0].Value.Kind == graph.Map {
			codec := o.Value.Entries[0]
			codec.Value.Entries = c.options(plugin.KindCodec, codec.Key, codec.Value.Entries)
			o.Value.Entries = []graph.Entry{codec}
			continue
		}
		// In these the keys are the names of fields, and the values say how to treat them.
		patterns := kind == plugin.KindFilter && slices.Contains([]string{"match", "pattern_definitions", "mapping", "rename", "copy", "convert", "gsub"}, o.Key)
		secret, known := declared[o.Key]
		secret = secret || graph.SecretName(o.Key) && (!known || !strings.HasSuffix(o.Key, "key"))
		if secret || !patterns {
			o.Value = c.value(o.Value, secret)
		}
	}
	return options
}

// declaredBy says of each option of a plugin whether it is a secret.
func (c *concealer) declaredBy(kind plugin.Kind, name string) map[string]bool {
	component := string(kind) + "-" + name
	if c.declared[component] == nil {
		c.declared[component] = map[string]bool{}
		if spec, ok := c.catalog.Find(kind, name); ok {
			for _, o := range load.OptionsOf(spec) {
				for _, spelling := range append(o.Aliases, o.Name) {
					c.declared[component][spelling] = o.Secret
				}
			}
		}
	}
	return c.declared[component]
}

func (c *concealer) value(v graph.Value, secret bool) graph.Value {
	v.Items, v.Entries = slices.Clone(v.Items), slices.Clone(v.Entries)
	for i := range slices.Backward(v.Items) { // a flat list may stand for a hash
		v.Items[i] = c.value(v.Items[i], secret || i%2 == 1 && nameLen(v.Items[i-1].Text) == len(v.Items[i-1].Text) && graph.SecretName(v.Items[i-1].Text))
	}
	for i, e := range v.Entries {
		v.Entries[i].Value = c.value(e.Value, secret || graph.SecretName(e.Key))
	}
	if v.Kind == graph.Bool || isVariable(v.Text) {
		return v
	}
	text := mask(maskPaths(v.Text))
	if secret {
		text = maskAll(v.Text)
	}
	if text == v.Text {
		return v
	}
	c.hidden = append(c.hidden, hiddenValue{v, text})
	v.Kind, v.Text = graph.String, collapse(text)
	if secret {
		v.Text = Hidden
	}
	return v
}

func maskAll(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return masked
	}, text)
}

// maskPaths hides the user, password, path and query of each URL in text, since any of them may
// hold a token.
func maskPaths(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "://")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		end := until(rest, 0, " \t\n\"")
		host := strings.LastIndexByte(rest[:end], '@') + 1
		path := min(until(rest[:end], host, "/?#;")+1, end)
		out.WriteString("://" + maskAll(rest[:max(host-1, 0)]) + rest[max(host-1, 0):path] + maskAll(rest[path:end]))
		text = rest[end:]
	}
}

// collapse replaces each run of masked characters with Hidden, so that a secret's length is not shown.
func collapse(text string) string {
	var out strings.Builder
	last := rune(0)
	for _, r := range text {
		if r != masked {
			out.WriteRune(r)
		} else if last != masked {
			out.WriteString(Hidden)
		}
		last = r
	}
	return out.String()
}

// source masks the hidden values where they are written, besides what merely looks like a secret.
func (c *concealer) source(s Source) string {
	written, shown, lines := []rune(s.Text), []rune(mask(maskPaths(s.Text))), []int{0}
	for i, r := range written {
		if r == '\n' {
			lines = append(lines, i+1)
		}
	}
	offset := func(p plugin.Pos) int {
		if p.File != s.Name || p.Line < 1 || p.Line > len(lines) {
			return len(written)
		}
		return min(lines[p.Line-1]+max(p.Column-1, 0), len(written))
	}
	ends := []int{len(written)}
	for _, p := range c.starts {
		ends = append(ends, offset(p))
	}
	slices.Sort(ends)
	for _, v := range c.hidden {
		start := offset(v.Pos)
		if start == len(written) {
			continue
		}
		next, _ := slices.BinarySearch(ends, start+1)
		text := string(written[start:ends[next]])
		// With escapes, folds or an alias, the source spells the value differently. Then everything up to
		// the next vertex, option or edge is masked.
		cover := maskAll(text)
		if strings.IndexAny(text, `"'`) == 0 && strings.HasPrefix(text[1:], v.Text) {
			cover = text[:1] + v.masked
		} else if strings.HasPrefix(text, v.Text) {
			cover = v.masked
		}
		for i, r := range []rune(cover) {
			if r == masked {
				shown[start+i] = r
			}
		}
	}
	return string(shown)
}
