package event

// PathTemplate is a field reference that may itself be a template, such as `[counts][%{kind}]`.
type PathTemplate struct {
	Template
	path Path
}

// ParsePathTemplate parses a templated field reference. One without a template is parsed only once.
func ParsePathTemplate(source string) PathTemplate {
	f := PathTemplate{Template: ParseTemplate(source)}
	if f.IsStatic() {
		f.path, f.err = ParsePath(source)
	}
	return f
}

// Static returns the field if it is the same for every event, and otherwise the zero Path.
func (f PathTemplate) Static() Path { return f.path }

// Path returns the field that f names for e. Like Text, it is for inputs and filters.
func (f PathTemplate) Path(e *Event) (Path, error) {
	if !f.path.IsZero() {
		return f.path, nil
	}
	return f.filled(e)
}

func (f *PathTemplate) filled(e *Event) (Path, error) {
	if f.IsStatic() {
		return f.path, f.err
	}
	ref, err := f.Text(e)
	if err != nil {
		return Path{}, err
	}
	return ParsePath(ref)
}
