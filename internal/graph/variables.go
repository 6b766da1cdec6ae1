package graph

import "strings"

// Variables looks up the name in a ${NAME}. os.LookupEnv is one.
type Variables func(name string) (string, bool)

// FileVariable starts a name that is a file's URI, and whose value is that file's text. No ${NAME}
// can spell one, and only the Variables that know secrets have them.
const FileVariable = "file://"

// UnsetError is a ${NAME} that has neither a value nor a default.
type UnsetError struct{ Name string }

func (e *UnsetError) Error() string { return "the variable " + e.Name + " is not set" }

// Hint says how to fix it.
func (e *UnsetError) Hint() string {
	return "set it in the environment, or give a default: ${" + e.Name + ":default}"
}

// Expand replaces each ${NAME} and ${NAME:default} in text. Its error is an *UnsetError for the
// first that has no value. A nil Variables has none.
func (vars Variables) Expand(text string) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		inside, rest, closed := strings.Cut(after, "}")
		if !found || !closed {
			return out.String() + text, nil
		}
		out.WriteString(before)
		name, value, known := strings.Cut(inside, ":")
		if !IsVariableName(name) {
			out.WriteString("${")
			text = after
			continue
		}
		if vars != nil {
			if set, ok := vars(name); ok {
				value, known = set, true
			}
		}
		if !known {
			return "", &UnsetError{name}
		}
		out.WriteString(value)
		text = rest
	}
}

// IsVariableName reports whether ${name} is a reference to a variable.
func IsVariableName(name string) bool {
	for i, c := range []byte(name) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '.'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
