package redact

import "strings"

const shortestCard, longestCard = 13, 19

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// appendCards appends the card numbers in text, whose digits may be grouped by spaces or dashes.
func appendCards(spans []span, text string) []span {
	for start := 0; start < len(text); start++ {
		if !isDigit(text[start]) || !startsWord(text[:start]) {
			continue
		}
		if length := cardLength(text[start:]); length > 0 {
			spans = append(spans, span{start, start + length, "card"})
		}
	}
	return spans
}

// startsWord is wordStart, for the place after before.
func startsWord(before string) bool {
	n := len(before)
	return n == 0 || !isDigit(before[n-1]) && !isLetter(before[n-1]) ||
		n > 1 && before[n-2] == '\\' || n > 2 && before[n-3] == '%'
}

// cardLength returns the length of the longest card number that text starts with, or 0.
func cardLength(text string) (length int) {
	digits := make([]byte, 0, longestCard)
	for i := 0; i < len(text) && isDigit(text[i]) && len(digits) < longestCard; {
		digits = append(digits, text[i])
		i++
		if i < len(text) && (isDigit(text[i]) || isLetter(text[i])) {
			continue
		}
		if isIssued(digits) && checksOut(digits) {
			length = i
		}
		if i < len(text) && (text[i] == ' ' || text[i] == '-') {
			i++
		}
	}
	return length
}

// isIssued reports whether a card network has numbers of this start and length. Unix times have none.
func isIssued(digits []byte) bool {
	n := len(digits)
	if n < shortestCard {
		return false
	}
	switch start := string(digits[:2]); {
	case start[0] == '4':
		return n == 13 || n == 16 || n == 19
	case start == "34" || start == "37":
		return n == 15
	case start[0] == '3':
		return n >= 14 && strings.Contains("05689", start[1:])
	case start[0] == '2':
		return n == 16 && start >= "22" && start <= "27"
	}
	return n >= 16 && (digits[0] == '5' || digits[0] == '6')
}

// checksOut is Luhn's test of the last digit.
func checksOut(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}
