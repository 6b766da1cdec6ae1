package plugin

// Kind is the part of a component before its first hyphen.
type Kind string

// The kinds of component. A codec is an option's value, never a vertex.
const (
	KindInput     Kind = "input"
	KindQueue     Kind = "queue"
	KindFilter    Kind = "filter"
	KindPredicate Kind = "predicate"
	KindOutput    Kind = "output"
	KindCodec     Kind = "codec"
)
