package load

// Skip says that the component is left out of a trial, and why. A constructor calls it, when
// it is Confined, in place of what it may not do there.
func (env *Site) Skip(reason string) { *env.skipped = reason }

// Confine marks the components that are loaded from now on as those of a trial that may start no
// child process. A Sandbox is confined too.
func (l *Loader) Confine() {
	l.Host.shared = &sharedState{values: map[any]any{}, confined: true}
}

// Confined reports whether the component must Skip what needs a child process. Call it only from
// a constructor.
func (env *Site) Confined() bool { return env.Sandbox || env.shared.confined }

// Miss is how far one pattern got on a text. Skipped, Matched and Rest together are the text.
type Miss struct {
	Field   string `json:"field"`
	Pattern string `json:"pattern"`
	// PatternMatched is the start of the pattern that matches, and Stuck the piece that then does
	// not. Within names the patterns, outermost first, in whose definitions that piece lies.
	PatternMatched string   `json:"pattern_matched"`
	Stuck          string   `json:"stuck"`
	Within         []string `json:"within,omitempty"`
	Skipped        string   `json:"skipped"`
	Matched        string   `json:"matched"`
	Rest           string   `json:"rest"`
}
