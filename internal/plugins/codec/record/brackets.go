package record

// brackets follows unfinished JSON as it arrives, to tell when it is worth parsing again.
type brackets struct {
	depth             int
	inString, escaped bool
	// closed says that the first value has ended.
	closed bool
}

// follow reads the next part of the text.
func (b *brackets) follow(text string) {
	for i := 0; i < len(text) && !b.closed; i++ {
		switch c := text[i]; {
		case b.escaped:
			b.escaped = false
		case c == '"':
			b.inString = !b.inString
		case b.inString:
			b.escaped = c == '\\'
		case c == '{' || c == '[':
			b.depth++
		case c == '}' || c == ']':
			b.depth--
			b.closed = b.depth == 0
		}
	}
}
