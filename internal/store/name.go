package store

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// maxName leaves room for a suffix within the 255 bytes that filesystems allow.
const maxName = 200

// Name turns an id into one file or folder name that is valid on every system. Letters, digits,
// '-', '_' and inner dots stay; any other byte becomes %XX. Different ids get different names.
// Stored state is found by these names, so they never change.
func Name(id string) string {
	if id == "" {
		return "%"
	}
	var name []byte
	for i := range len(id) {
		c := id[i]
		plain := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.' && i > 0 && i < len(id)-1
		if plain && (i > 0 || !isDevice(id)) {
			name = append(name, c)
		} else {
			name = fmt.Appendf(name, "%%%02X", c)
		}
	}
	if len(name) > maxName {
		sum := sha256.Sum256([]byte(id))
		return fmt.Sprintf("%s~%x", name[:maxName-33], sum[:16])
	}
	return string(name)
}

// isDevice reports whether Windows reserves the name.
func isDevice(id string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(id), ".")
	if len(stem) == 4 && '0' <= stem[3] && stem[3] <= '9' {
		return stem[:3] == "com" || stem[:3] == "lpt"
	}
	return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul"
}
