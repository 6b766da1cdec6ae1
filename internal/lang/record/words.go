package record

import "strings"

// Words splits the value of an option at spaces. A word that starts with one of the quotes runs to
// the same quote; inside it, a backslash escapes that quote and any of the characters of escaped.
func Words(text, quotes, escaped string) []string {
	var words []string
	for {
		text = strings.TrimLeft(text, " \t")
		if text == "" {
			return words
		}
		quote := text[0]
		if strings.IndexByte(quotes, quote) < 0 {
			end := strings.IndexAny(text+" ", " \t")
			words, text = append(words, text[:end]), text[end:]
			continue
		}
		var word []byte
		i := 1
		for ; i < len(text) && text[i] != quote; i++ {
			if text[i] == '\\' && i+1 < len(text) && (text[i+1] == quote || strings.IndexByte(escaped, text[i+1]) >= 0) {
				i++
			}
			word = append(word, text[i])
		}
		words, text = append(words, string(word)), text[min(i+1, len(text)):]
	}
}
