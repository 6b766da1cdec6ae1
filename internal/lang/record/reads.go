package record

// Reads returns the accessors in the template, and whether it is one accessor and nothing else.
func (t Template) Reads() (accessors []Accessor, alone bool) {
	alone = true
	for _, p := range t {
		switch {
		case p.kind == field:
			accessors = append(accessors, p.accessor)
		case p.kind != literal || p.text != "":
			alone = false
		}
	}
	return accessors, alone && len(accessors) == 1
}
