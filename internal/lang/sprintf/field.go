package sprintf

import "github.com/sluice/sluice/internal/event"

// Field is a field reference that may itself be a template, such as `[counts][%{kind}]`.
type Field struct {
	Template
	path event.Path
}

// CompileField parses a templated field reference. One without a template is parsed only once.
func CompileField(source string) Field {
	f := Field{Template: Compile(source)}
	if f.IsStatic() {
		f.path, f.err = event.ParsePath(source)
	}
	return f
}

// Static returns the field if it is the same for every event, and otherwise the zero Path.
func (f Field) Static() event.Path { return f.path }

// Path returns the field that f names for e. Like Text, it is for inputs and filters.
func (f Field) Path(e *event.Event) (event.Path, error) {
	if f.IsStatic() {
		return f.path, f.err
	}
	ref, err := f.Text(e)
	if err != nil {
		return event.Path{}, err
	}
	return event.ParsePath(ref)
}
