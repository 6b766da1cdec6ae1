package load

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Loader builds the components that vertices name. It belongs to one goroutine.
type Loader struct {
	Catalog Catalog
	Host    Host
	// Skip, if set, returns why a trial leaves a component out, or "". The options of one that is
	// left out are checked, but for its files and variables, and its constructor is not called.
	Skip func(plugin.Spec, []graph.Entry) string
	// Skipped, if set, is told of each vertex or shard that is left out, by Skip or by its constructor.
	Skipped func(v *graph.Vertex, reason string)
	// Expanded says that the options have had their variables expanded, as those have that a plugin
	// hands to another inside itself. A ${ in them is then plain text.
	Expanded bool
}

// Instance is a built component that has not been started.
type Instance struct {
	ID     string
	Spec   plugin.Spec
	Vertex *graph.Vertex
	// Plugin is what the constructor returned: the fields of Abilities are its typed forms.
	Plugin any
	Abilities
	// Decorations is nil if the vertex has none of the common options that change events.
	Decorations *Decorations
	// Decorate applies them, and is nil if they are.
	Decorate func(*event.Event) error
	Fields   FieldUse
	Shards   []*Instance
	// Codec is that of an input or output that has one.
	Codec plugin.Codec
	// Codecs are those in its options that open or close something. Starter and Closer cover them,
	// unless the component is skipped.
	Codecs Sequence
	// Skipped is why a trial leaves the component out. Unless it is empty, do not use Plugin.
	Skipped string
}

// Load builds the vertex's component. It returns nil if it added an error to problems.
func (l *Loader) Load(v *graph.Vertex, problems *plugin.Problems) *Instance {
	start := len(*problems)
	if in := l.LoadAll([]*graph.Vertex{v}, problems)[v]; (*problems)[start:].Errors() == 0 {
		return in
	}
	return nil
}

func (l *Loader) load(id string, v *graph.Vertex, problems *plugin.Problems) *Instance {
	in := &Instance{ID: id, Vertex: v}
	env := &Site{
		Env: plugin.Env{Host: l.Host.Host, Problems: problems, ID: id}, Process: l.Host.Process, Vertex: v, pos: v.Pos,
		instance: in, fields: &in.Fields, abilities: &in.Abilities, Hooks: &in.Hooks, skipped: &in.Skipped,
	}
	env.Log = env.Log.With("vertex", id)
	start := len(*problems)
	for _, shard := range v.Shards {
		in.Shards = append(in.Shards, l.load(id+"/"+shard.ID, shard, problems))
	}
	env.Shards = in.Shards
	var found bool
	if in.Spec, found = l.find(v, problems); !found {
		return nil
	}
	in.Plugin, in.Decorations = l.build(in.Spec, env, v.Options, start)
	if in.Skipped != "" && l.Skipped != nil {
		l.Skipped(v, in.Skipped)
	}
	if in.Plugin == nil {
		return nil
	}
	if slices.ContainsFunc(in.Shards, func(shard *Instance) bool { return shard == nil || !shard.Traits.Has(plugin.Forgets) }) {
		in.Traits &^= plugin.Forgets
	}
	if in.Decorations != nil {
		in.Decorate = in.Decorations.Apply
	}
	if len(in.Codecs) > 0 && in.Skipped == "" {
		all := append(slices.Clip(in.Codecs), in.Abilities)
		in.Starter, in.Closer = all, all
	}
	return in
}

func (l *Loader) find(v *graph.Vertex, problems *plugin.Problems) (plugin.Spec, bool) {
	spec, found := l.Catalog.Find(v.Kind(), v.Name())
	if found && spec.Kind != plugin.KindCodec {
		return spec, true
	}
	at := v.ComponentPos
	if at.Line == 0 {
		at = v.Pos
	}
	if v.Kind() != plugin.KindCodec && len(l.Catalog.Names(v.Kind())) > 0 {
		l.unknown(v.Kind(), v.Name(), at, problems)
		return spec, false
	}
	hint := "a component starts with input-, queue-, filter-, predicate- or output-"
	var components []string
	for _, s := range l.Catalog {
		if s.Kind != plugin.KindCodec {
			components = append(components, s.Component())
			if s.Name == v.Component {
				hint = `did you mean "` + s.Component() + `"?`
			}
		}
	}
	problems.Errorf(graph.CodeUnknownPlugin, at, "there is no component %q", v.Component).
		Hintf("%s", spelling.Hint(v.Component, components, hint))
	return spec, false
}

func (l *Loader) unknown(kind plugin.Kind, name string, at plugin.Pos, problems *plugin.Problems) {
	problems.Errorf(graph.CodeUnknownPlugin, at, "Sluice has no %s named %q", kind, name).
		Hintf("%s", cmp.Or(Instead(kind, name), spelling.Hint(name, l.Catalog.Names(kind), "`sluice plugins` lists those that it has")))
}

// build decodes the options and calls the constructor. It returns nil if there is an error among
// the problems from index start on.
func (l *Loader) build(spec plugin.Spec, env *Site, written []graph.Entry, start int) (any, *Decorations) {
	failed := func() bool { return (*env.Problems)[start:].Errors() > 0 }
	if l.Skip != nil {
		all := slices.Clone(written) // a condition may need a variable, as an option may
		for _, arm := range env.Vertex.Arms {
			all = append(all, graph.Entry{Value: graph.Value{Text: arm.Condition}})
		}
		*env.skipped = l.Skip(spec, all)
	}
	env.abilities.Traits = spec.Traits
	options, construct := spec.Private(private.Key{})
	own, shared := reflect.New(options).Elem(), reflect.New(commonType(spec.Kind)).Elem()
	ownOptions, sharedOptions := describe(own.Type()), describe(shared.Type())
	var unknown plugin.Problems // reported, but no reason to skip the constructor's own checks
	for _, entry := range written {
		o := findOption(ownOptions, entry.Key)
		if o == nil {
			o = findOption(sharedOptions, entry.Key)
		}
		if o == nil {
			unknownOption(spec, entry, slices.Concat(ownOptions, sharedOptions), &unknown)
		} else {
			env.accept(o, entry)
		}
	}
	for i := range sharedOptions {
		if findOption(ownOptions, sharedOptions[i].Name) == nil {
			l.fill(spec, env, &sharedOptions[i], shared)
		}
	}
	decorations := shared.Addr().Interface().(commonOptions).settle(env)
	var built any
	panicked, err := private.Guard(func() (err error) {
		for i := range ownOptions {
			l.fill(spec, env, &ownOptions[i], own)
		}
		if *env.skipped == "" && !failed() {
			built, err = construct(own.Interface(), env.public())
		}
		return err
	})
	switch {
	case panicked:
		env.Errorf(plugin.CodeUnsupported, env.pos, "the %s %s cannot be used: %v", spec.Name, spec.Kind, err)
	case err != nil:
		env.Errorf(plugin.CodeInvalidOption, env.pos, "%s: %v", spec.Name, err)
	case *env.skipped != "":
		built = struct{}{}
	case !failed():
		env.adopt(spec, built)
	}
	*env.Problems = append(*env.Problems, unknown...)
	if failed() {
		return nil, nil
	}
	if !env.declared && spec.Kind != plugin.KindQueue && spec.Kind != plugin.KindPredicate {
		env.fields.Open = true
	}
	decorations.declare(env)
	return built, decorations
}

// adopt finds the abilities of what a constructor returned.
func (env *Site) adopt(spec plugin.Spec, built any) {
	err := errors.New("its constructor returned nil")
	if built != nil {
		err = env.abilities.resolve(spec.Kind, built)
	}
	if err != nil {
		env.Errorf(plugin.CodeUnsupported, env.pos, "the %s %s cannot be used: %v", spec.Name, spec.Kind, err).Hintf("this is a fault in the plugin's code")
	}
	if c, ok := built.(claimer); ok && spec.Kind == plugin.KindInput {
		c.SetClaims(budget.NewClaims(env.Memory(budget.Reading)))
	}
}

func unknownOption(spec plugin.Spec, entry graph.Entry, options []Option, problems *plugin.Problems) {
	var names []string
	for _, o := range options {
		if o.Refused == "" {
			names = append(names, o.Name)
		}
	}
	problems.Errorf(graph.CodeUnknownOption, entry.Pos, "the %s %s has no option %q", spec.Name, spec.Kind, entry.Key).
		Hintf("%s", spelling.Hint(entry.Key, names, "`sluice plugins "+spec.Component()+"` lists its options"))
}

// accept records a written option under its current name, or says why it has no effect.
func (env *Site) accept(o *Option, entry graph.Entry) {
	switch {
	case o.Refused != "" && asksForNothing(entry.Value, env.Variables):
	case o.Refused != "":
		env.Errorf(plugin.CodeUnsupported, entry.Pos, "the option %s is not supported", entry.Key).Hintf("%s", o.Refused)
	case o.Ignored != "":
		env.Warnf(plugin.CodeIgnored, entry.Pos, "the option %s is ignored", entry.Key).Hintf("%s", o.Ignored)
	case env.IsSet(o.Name):
		env.Errorf(plugin.CodeInvalidOption, entry.Pos, "%s is set twice, under two of its names", o.Name).Hintf("keep only %s", o.Name)
	default:
		if entry.Key != o.Name {
			env.Warnf(plugin.CodeDeprecated, entry.Pos, "%s is an older name", entry.Key).Hintf("write %s", o.Name)
		} else if o.Deprecated != "" {
			env.Warnf(plugin.CodeDeprecated, entry.Pos, "the option %s is deprecated", entry.Key).Hintf("%s", o.Deprecated)
		}
		entry.Key = o.Name
		env.written = append(env.written, entry)
	}
}

// asksForNothing reports whether a value is false or empty.
func asksForNothing(v graph.Value, vars graph.Variables) bool {
	text, err := vars.Expand(v.Text)
	return err == nil && len(v.Items)+len(v.Entries) == 0 && (text == "" || text == "false" || text == "[]")
}

// fill sets one option from what was written, or from its default.
func (l *Loader) fill(spec plugin.Spec, env *Site, o *Option, options reflect.Value) {
	switch entry := graph.Find(env.written, o.Name); {
	case entry != nil && l.Skip != nil && !o.Required && slices.Contains(o.flags, "state"): // a trial stores nothing
	case entry != nil:
		l.decodeOption(env, o, options, entry.Value)
	case o.Required:
		env.Errorf(plugin.CodeMissingOption, env.pos, "the %s %s needs the option %s", spec.Name, spec.Kind, o.Name).Hintf("%s", o.Help)
	case o.Default != "" && o.Ignored == "" && o.Refused == "":
		v := graph.Value{Kind: graph.String, Text: o.Default, Pos: env.pos}
		if options.FieldByIndex(o.index).Kind() == reflect.Slice {
			v.Kind = graph.List
			for item := range strings.SplitSeq(o.Default, ",") {
				v.Items = append(v.Items, graph.Value{Kind: graph.String, Text: item, Pos: env.pos})
			}
		}
		l.decodeOption(env, o, options, v)
	}
}
