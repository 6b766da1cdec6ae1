// Package plugin holds the contracts between plugins and the engine.
//
// A plugin is a Spec: a name, a page of prose, and a constructor whose first argument is its
// options struct. A constructor runs once per vertex, also under
// `sluice check`: it may read the files that its options name, but opens no port, store or
// connection and starts no goroutine. Those belong in Start, and end in Close.
//
// # Options
//
// The tags of the options struct drive decoding, `sluice check`, the reference page, the JSON Schema
// and the form in the editor:
//
//	opt:"name,required,advanced,stream"  stream: a codec option that reads plain as line, json as json_lines
//	opt:"name,refreshed,state"           for a File, whose change otherwise reloads the pipeline: the
//	                                     plugin reads it again by itself, or writes there
//	help:"One or two sentences."
//	default:"text"        decoded as if written; commas separate the items of a list
//	enum:"a,b"            the allowed strings
//	min:"1" max:"65535"   the range of a number
//	unit:"ms"             what a bare number means for a time.Duration (default "s")
//	alias:"old,older"     older spellings, accepted with a warning
//	deprecated:"advice"   works, with a warning
//	ignored:"reason"      has no effect, with a warning; only for what cannot affect events
//	refused:"reason"      an error that names the option, unless its value is false or empty
//	type:"hash"           overrides the type shown in the reference
//
// A field may be a string, bool, int, int64, float64, time.Duration, Size, Secret, File,
// event.Path (empty text is the zero Path), event.Template, event.PathTemplate, Codec, or
// event.Value (anything, frozen); or a slice, Map or pointer of those. Embedded structs add
// their fields. Ignored and refused options can be of type struct{}.
package plugin
