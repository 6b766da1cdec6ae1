package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// redactor takes a pipeline's secrets out of the errors that the monitoring shows.
type redactor struct{ secrets *strings.Replacer }

const (
	// shortestSecret keeps a secret such as "a" from riddling every text, and so giving itself away.
	shortestSecret = 4
	longestError   = 1000
)

func (p *Pipeline) newRedactor() redactor {
	var secrets []string
	for _, n := range p.Nodes {
		eachValue(n.Instance, func(_, text string, secret bool) {
			if !secret {
				return
			}
			if expanded, _ := p.variables.Expand(text); len(expanded) >= shortestSecret { // the load has checked it
				secrets = append(secrets, expanded)
			}
		})
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may start with another
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, plugin.Secret(secret).String())
	}
	return redactor{strings.NewReplacer(pairs...)}
}

func (r redactor) clean(text string) string {
	text = withoutCredentials(r.secrets.Replace(text))
	if len(text) > longestError {
		text = strings.ToValidUTF8(text[:longestError], "") + "..."
	}
	return text
}

// withoutCredentials cuts each URL in text down to its scheme, host and port: besides the user and
// password, a path or query may be a token.
func withoutCredentials(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "://")
		if out.WriteString(before); !found {
			return out.String()
		}
		end := strings.IndexAny(rest+" ", " \t\r\n\"")
		url := strings.TrimRight(rest[:end], ":,.;)'")
		out.WriteString("://" + bareAddress(url))
		text = rest[len(url):]
	}
}

// bareAddress returns the scheme, host and port of a network address.
func bareAddress(address string) string {
	start := 0
	if i := strings.Index(address, "://"); i >= 0 && !strings.ContainsAny(address[:i], "/?@:") {
		start = i + len("://")
	}
	host := address[max(start, strings.LastIndexByte(address, '@')+1):]
	return address[:start] + host[:strings.IndexAny(host+"/", "/?#")]
}

func isSecret(options []load.Option, name string) bool {
	return slices.ContainsFunc(options, func(o load.Option) bool { return o.Secret && (o.Name == name || slices.Contains(o.Aliases, name)) })
}

// eachValue visits every key and text among the options of a component and its shards.
func eachValue(in *load.Instance, visit func(key, text string, secret bool)) {
	var walk func(key string, v graph.Value, secret bool)
	walk = func(key string, v graph.Value, secret bool) {
		visit(key, v.Text, secret)
		for _, item := range v.Items {
			walk(key, item, secret)
		}
		for _, entry := range v.Entries {
			walk(entry.Key, entry.Value, secret || in.Spec.Kind != plugin.KindFilter && graph.SecretName(entry.Key))
		}
	}
	options := load.OptionsOf(in.Spec)
	for _, entry := range in.Vertex.Options {
		walk(entry.Key, entry.Value, isSecret(options, entry.Key))
	}
	for _, shard := range in.Shards {
		eachValue(shard, visit)
	}
}

// Redact returns text without the pipeline's secrets.
func (w *Watch) Redact(text string) string { return w.secrets().clean(text) }
