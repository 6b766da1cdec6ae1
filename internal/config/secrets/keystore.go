package secrets

import (
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// passwordVariable holds the password of a keystore that was given one.
const passwordVariable = "LOGSTASH_KEYSTORE_PASS"

const (
	// aliasPrefix starts the name of each entry, which ends in the secret's name in lower case.
	aliasPrefix = "urn:logstash:secret:v1:"
	// marker is the entry that every keystore of Logstash has.
	marker = "keystore.seed"
)

// keystore is a logstash.keystore: a PKCS #12 store whose entries are secrets in base64. Each is
// decrypted only when it is asked for, since that is slow on purpose.
type keystore struct {
	entries  map[string]sealed
	password string
}

// openKeystore reads a keystore, and checks its password. An empty one stands for none.
func openKeystore(file []byte, password string) (*keystore, error) {
	entries, rest, err := readBags(file)
	if err != nil {
		return nil, err
	}
	k := &keystore{entries, asASCII(password)}
	if password == "" {
		k.password = ownPassword(rest)
	}
	_, marked, err := k.lookup(marker)
	switch {
	case !marked:
		return nil, errDamaged
	case errors.Is(err, errPassword) && password == "":
		return nil, fmt.Errorf("it has a password; set %s to it", passwordVariable)
	case errors.Is(err, errPassword):
		return nil, fmt.Errorf("%s is not its password", passwordVariable)
	}
	return k, err
}

// ownPassword returns the random password of a keystore that was given none. It follows the store,
// as two halves that give it by exclusive or, and then one byte with their length.
func ownPassword(rest []byte) string {
	if len(rest) == 0 || int(rest[len(rest)-1]) >= len(rest) {
		return ""
	}
	end := len(rest) - 1
	halves := rest[end-int(rest[end]) : end]
	password := make([]byte, len(halves)/2)
	subtle.XORBytes(password, halves[:len(password)], halves[len(password):])
	return string(password)
}

// asASCII returns the password that Logstash uses for one that may have other characters: the
// base64 of the low byte of each.
func asASCII(password string) string {
	if !strings.ContainsFunc(password, func(r rune) bool { return r > unicode.MaxASCII }) {
		return password
	}
	var low []byte
	for _, unit := range utf16.Encode([]rune(password)) {
		low = append(low, byte(unit))
	}
	return base64.StdEncoding.EncodeToString(low)
}

// lookup returns a secret, whose name may have any letter case. A nil keystore has none.
func (k *keystore) lookup(name string) (value string, found bool, err error) {
	if k == nil {
		return "", false, nil
	}
	entry, found := k.entries[aliasPrefix+strings.ToLower(name)]
	if !found {
		return "", false, nil
	}
	encoded, err := entry.open(k.password)
	if err != nil {
		return "", true, err
	}
	secret, err := base64.StdEncoding.DecodeString(string(encoded))
	if err != nil {
		return "", true, errDamaged
	}
	return string(secret), true, nil
}
