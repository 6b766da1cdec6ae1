package graph

import "strings"

// SecretName reports whether an option, header or parameter of this name is likely to hold a
// secret. It serves where no plugin is at hand to say, and errs towards yes.
func SecretName(name string) bool {
	name = strings.ToLower(name)
	for _, part := range [...]string{"password", "passwd", "passphrase", "secret", "token", "credential", "authorization", "apikey", "jaas", "cookie", "connection_string"} {
		if strings.Contains(name, part) {
			return true
		}
	}
	switch name[strings.LastIndexAny(name, "_-.")+1:] {
	case "key", "auth", "pass", "pwd":
		return true
	}
	return false
}
