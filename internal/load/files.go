package load

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// FileUse says how a change of a file comes to take effect.
type FileUse int

// The uses of a file.
const (
	// ReadAtLoad is a file that only a new instance of its plugin reads again.
	ReadAtLoad FileUse = iota
	// Refreshed is a file that its plugin, a Refresher, can read again while it runs. Its option
	// has the flag refreshed.
	Refreshed
	// ReadAtHandshake is a certificate, a key or a listener's authority.
	ReadAtHandshake
	// ClientTrust is an authority or revocation list by which a client judges servers. crypto/tls
	// cannot swap those, so it takes a new instance of the plugin.
	ClientTrust
)

// Refresher is a plugin that can read its Refreshed files again while it runs.
type Refresher interface {
	// Refresh takes the files' content if that is valid, and otherwise logs why not. It is safe for
	// concurrent use.
	Refresh()
}

// NamedFile is a file, folder or glob that a vertex's options name, and that its plugin reads.
type NamedFile struct {
	// Vertex is the id of the vertex, which for a shard's file is the sharded output.
	Vertex string
	Path   string
	// Glob picks the files, if Path is a folder.
	Glob string
	Use  FileUse
}

// NamedFiles lists the files of a graph without building it: the values of the options of type
// File, or shown as paths. An option with the flag state names what the plugin writes, and is left out.
func NamedFiles(g *graph.Graph, catalog Catalog, vars graph.Variables) []NamedFile {
	finder := fileFinder{catalog: catalog, vars: vars}
	for _, v := range g.Vertices {
		finder.id = v.ID
		finder.vertex(v)
	}
	return finder.files
}

type fileFinder struct {
	catalog Catalog
	vars    graph.Variables
	id      string
	files   []NamedFile
}

func (f *fileFinder) vertex(v *graph.Vertex) {
	f.component(v.Kind(), v.Name(), v.Options)
	for _, shard := range v.Shards {
		f.vertex(shard)
	}
}

func (f *fileFinder) component(kind plugin.Kind, name string, written []graph.Entry) {
	spec, found := f.catalog.Find(kind, name)
	if !found {
		return
	}
	options := describe(optionsType(spec))
	text := func(name string) string {
		o, entry := findOption(options, name), graph.Find(written, name)
		if o == nil {
			return ""
		}
		if entry == nil {
			return o.Default
		}
		return strings.Join(f.texts(o, entry.Value), "")
	}
	listens := findOption(options, "ssl_client_authentication") != nil && text("mode") != "client"
	for _, entry := range written {
		switch o := findOption(options, entry.Key); {
		case o == nil || slices.Contains(o.flags, "state"):
		case o.Type == "codec" && len(entry.Value.Entries) == 1:
			codec := entry.Value.Entries[0]
			f.component(plugin.KindCodec, codec.Key, codec.Value.Entries)
		case o.Type == "path" || o.Type == "list of path":
			for _, path := range f.texts(o, entry.Value) {
				f.files = append(f.files, NamedFile{f.id, path, cmp.Or(text("patterns_files_glob"), "*"), useOf(o, listens)})
			}
		}
	}
}

// texts returns the text or texts of a value, with its variables expanded.
func (f *fileFinder) texts(o *Option, v graph.Value) (texts []string) {
	env := &Site{Env: plugin.Env{Problems: new(plugin.Problems)}, Process: Process{Variables: f.vars}, skipped: new(string)} // the load reports them
	v = (&decoder{loader: new(Loader), env: env, option: o}).expand(v)
	for _, item := range append([]graph.Value{v}, v.Items...) {
		if item.Text != "" {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

func useOf(o *Option, listens bool) FileUse {
	isTLS := strings.HasPrefix(o.Name, "ssl_") || strings.HasPrefix(o.Name, "tls_")
	judges := strings.Contains(o.Name, "authorities") || strings.Contains(o.Name, "truststore") || strings.Contains(o.Name, "crl")
	switch {
	case isTLS && judges && !listens:
		return ClientTrust
	case isTLS:
		return ReadAtHandshake
	case slices.Contains(o.flags, "refreshed"):
		return Refreshed
	}
	return ReadAtLoad
}
