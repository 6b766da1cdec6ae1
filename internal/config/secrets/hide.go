package secrets

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice/sluice/internal/config"
)

// shortest keeps a secret such as "a" from riddling every text, and so giving itself away.
const shortest = 4

// withSpellings returns hidden with the ways in which a message may spell a secret, the longest first.
func withSpellings(hidden []string, secret string) []string {
	parts := []string{secret, strings.Trim(secret, `"'`)}
	if strings.HasPrefix(secret, "[") { // a list, whose items options get one by one
		parts = append(parts, strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune(`[]"', `, r) })...)
	}
	if u, err := url.Parse(secret); err == nil {
		password, _ := u.User.Password()
		parts = append(parts, password)
	}
	hidden = slices.Clone(hidden)
	for _, part := range parts {
		if len(part) < shortest || isLiteral(part) {
			continue
		}
		inGo := strconv.Quote(part)
		inJSON, _ := json.Marshal(part) // text always marshals
		twice, _ := json.Marshal(inGo[1 : len(inGo)-1])
		for _, quoted := range []string{inGo, strconv.Quote(inGo[1 : len(inGo)-1]), string(inJSON), string(twice)} {
			hidden = append(hidden, quoted[1:len(quoted)-1])
		}
		hidden = append(hidden, part, url.QueryEscape(part), url.PathEscape(part))
	}
	slices.SortFunc(hidden, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(hidden)
}

// isLiteral reports whether the text is a switch or a port. Hiding those would break every count
// and flag that happens to be the same.
func isLiteral(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil || text == "true" || text == "false" || text == "null"
}

// Hide returns text without the secrets that have been looked up. It keeps JSON valid. A nil Store
// hides nothing.
func (s *Store) Hide(text string) string {
	for _, secret := range s.spellings() {
		if strings.Contains(text, secret) {
			text = replace(text, secret)
		}
	}
	return text
}

func (s *Store) spellings() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hidden
}

// replace hides each occurrence of the secret. One that is a plain word or number, such as the user
// elastic, stays where it is part of a longer word, or a key or number of JSON.
func replace(text, secret string) string {
	isWord := !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLower(r) })
	isNumber := strings.Trim(secret, "0123456789") == ""
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, secret)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		inWord := before != "" && isWordByte(before[len(before)-1]) || after != "" && isWordByte(after[0])
		inJSON := strings.HasPrefix(after, `":`) || isNumber && strings.HasSuffix(strings.TrimRight(before, " ."), `":`)
		if (isWord || isNumber) && (inWord || inJSON) {
			out.WriteString(secret)
		} else {
			out.WriteString(config.Hidden)
		}
		text = after
	}
}

func isWordByte(c byte) bool {
	return c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
}

// Hiding returns a writer that hides the secrets in each write to w.
func (s *Store) Hiding(w io.Writer) io.Writer { return hiding{s, w} }

type hiding struct {
	store *Store
	to    io.Writer
}

func (h hiding) Write(p []byte) (int, error) {
	if len(h.store.spellings()) == 0 {
		return h.to.Write(p)
	}
	if _, err := io.WriteString(h.to, h.store.Hide(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
