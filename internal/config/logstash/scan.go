package logstash

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/plugin"
)

// maxErrors is where parsing stops: more than this means that the text is not a config.
const maxErrors = 100

// scanner walks the files of a pipeline as one text, and knows which file each offset is in.
type scanner struct {
	text string
	at   int
	// lines holds the start of every line, in order.
	lines []line
	// The last place asked for is kept, so that a long line is not counted from its start each time.
	lastOffset, lastLine, lastColumn int

	problems plugin.Problems
	errors   int
	// skipped says that some text could not be read.
	skipped bool
}

type line struct {
	offset, number int
	file           string
}

func newScanner(files []File) scanner {
	var text strings.Builder
	var lines []line
	for _, f := range files {
		number := 0
		for l := range strings.SplitSeq(strings.TrimSuffix(f.Text, "\n"), "\n") {
			number++
			lines = append(lines, line{text.Len(), number, f.Name})
			text.WriteString(l)
			text.WriteByte('\n')
		}
	}
	return scanner{text: text.String(), lines: lines, lastColumn: 1}
}

func (s *scanner) lineOf(offset int) int {
	return sort.Search(len(s.lines), func(i int) bool { return s.lines[i].offset > offset }) - 1
}

func (s *scanner) pos(offset int) plugin.Pos {
	offset = min(offset, len(s.text)-1)
	i := s.lineOf(offset)
	if i != s.lastLine {
		s.lastLine, s.lastOffset, s.lastColumn = i, s.lines[i].offset, 1
	}
	if offset >= s.lastOffset {
		s.lastColumn += utf8.RuneCountInString(s.text[s.lastOffset:offset])
	} else {
		s.lastColumn -= utf8.RuneCountInString(s.text[offset:s.lastOffset])
	}
	s.lastOffset = offset
	return plugin.Pos{File: s.lines[i].file, Line: s.lines[i].number, Column: s.lastColumn}
}

// indent returns the width of the white space that starts the line of offset, and whether
// nothing else comes before offset on that line.
func (s *scanner) indent(offset int) (width int, first bool) {
	before := s.text[s.lines[s.lineOf(offset)].offset:offset]
	rest := strings.TrimLeft(before, " \t")
	return len(before) - len(rest), rest == ""
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) done() bool { return s.at >= len(s.text) || s.errors > maxErrors }

func (s *scanner) peek(token string) bool { return strings.HasPrefix(s.rest(), token) }

func (s *scanner) accept(token string) bool {
	if !s.peek(token) {
		return false
	}
	s.at += len(token)
	return true
}

func (s *scanner) next() rune {
	r, _ := utf8.DecodeRuneInString(s.rest())
	return r
}

// fail reports a syntax error. Its message never quotes a value, which could be a secret.
func (s *scanner) fail(offset int, message, hint string) {
	s.report(plugin.CodeSyntax, offset, message, hint)
}

func (s *scanner) report(code plugin.Code, offset int, message, hint string) {
	at := s.pos(offset)
	if n := len(s.problems); n > 0 {
		if last := s.problems[n-1]; last.Pos == at || last.Message == message && last.File == at.File && last.Line == at.Line {
			return
		}
	}
	s.errors++
	switch {
	case s.errors <= maxErrors:
		s.problems.Errorf(code, at, "%s", message).Hint = hint
	case s.errors == maxErrors+1:
		s.problems.Errorf(code, at, "stopped after %d errors", maxErrors).Hintf("is this a Logstash config?")
		s.skipped = true
	}
}

// unexpected reports that the next character is not what is wanted.
func (s *scanner) unexpected(want, hint string) {
	r := s.next()
	switch {
	case s.done():
		s.fail(s.at, "expected "+want+", but the config ends", hint)
	case s.peek("//") || s.peek("/*"):
		s.fail(s.at, "this is not how a comment starts", "start it with #")
	default:
		s.fail(s.at, fmt.Sprintf("expected %s, found %q", want, r), hint)
	}
}

// space skips white space and comments. It also skips characters that only look like white space,
// and reports them.
func (s *scanner) space() {
	for {
		s.at += cond.SpaceLen(s.rest())
		r := s.next()
		if !cond.IsOddSpace(r) {
			return
		}
		s.fail(s.at, fmt.Sprintf("a non-breaking or invisible space (%U) is not white space", r), "replace it with a plain space")
		s.at += utf8.RuneLen(r)
	}
}

// word returns the unquoted name that comes next, without consuming it.
func (s *scanner) word() string {
	rest := s.rest()
	n := cond.WordLen(rest)
	for n < len(rest) && rest[n] == '-' {
		n += 1 + cond.WordLen(rest[n+1:])
	}
	return rest[:n]
}

// opens reports whether a { follows the next n bytes.
func (s *scanner) opens(n int) bool {
	rest := s.rest()[n:]
	return strings.HasPrefix(rest[cond.SpaceLen(rest):], "{")
}

// atKey reports whether a name or key comes next, and then its => or a mistaken =.
func (s *scanner) atKey() bool {
	n := cond.WordLen(s.rest())
	if s.peek(`"`) || s.peek("'") {
		n = cond.QuotedLen(s.rest())
	}
	rest := s.rest()[n:]
	return n > 0 && strings.HasPrefix(rest[cond.SpaceLen(rest):], "=")
}

// atStatement reports whether an if or a plugin comes next.
func (s *scanner) atStatement() bool {
	name := s.word()
	return name == "if" || name != "" && s.opens(len(name))
}

func (s *scanner) atQuote() bool { return s.peek(`"`) || s.peek("'") || cond.IsCurlyQuote(s.next()) }

// stringLen returns the length of the string at the start of text, or 0 if its quote is left
// open. One that runs over lines and stops in the middle of a token has met the opening quote of
// some later string.
func stringLen(text string) int {
	n := cond.QuotedLen(text)
	if n > 0 && !endsToken(text[n:]) && strings.Contains(text[:n], "\n") {
		return 0
	}
	return n
}

func endsToken(rest string) bool {
	r, _ := utf8.DecodeRuneInString(rest)
	return rest == "" || strings.ContainsRune(" \t\r\n,]{}#=;", r) || cond.IsOddSpace(r)
}

// quoted reads a string, and returns it with its escapes as written.
func (s *scanner) quoted() (text string, ok bool) {
	start, rest := s.at, s.rest()
	open, size := utf8.DecodeRuneInString(rest)
	n := 0
	if size == 1 {
		n = stringLen(rest)
	}
	if n > 0 {
		s.at += n
		return rest[1 : n-1], true
	}
	inside, _, _ := strings.Cut(rest[size:], "\n")
	end := strings.IndexFunc(inside, func(r rune) bool { return cond.IsCurlyQuote(r) || r == '"' && size > 1 })
	const straight = `use a straight quote: " or '`
	switch {
	case size > 1:
		s.fail(start, fmt.Sprintf("%c is a curly quote", open), straight)
	case end >= 0:
		s.fail(start+size+end, "this string ends with a curly quote", straight)
	case strings.Contains(inside, `\`+string(open)):
		s.fail(start, "the quote that opens here is never closed", "a quote after a backslash does not close a string, so a string cannot end in a backslash")
	default:
		s.fail(start, "the quote that opens here is never closed", "add the closing "+string(open))
	}
	if end < 0 {
		return "", false
	}
	_, closing := utf8.DecodeRuneInString(inside[end:])
	s.at += size + end + closing
	return inside[:end], true
}

// skipFrom gives up on the option or statement that begins at start, and has an error at s.at. It
// moves to the next line that is outside the statement's brackets, or that shows a ] to be missing.
// It stops sooner at the } that closes the enclosing block.
func (s *scanner) skipFrom(start int) {
	s.skipped = true
	trouble := s.at
	var open []byte
	for s.at = start; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; c {
		case '\\':
			if s.text[s.at+1] != '\n' {
				s.at++
			}
		case '"', '\'':
			if n := stringLen(s.rest()); n > 0 && endsToken(s.rest()[n:]) {
				s.at += n - 1
			}
		case '#':
			if s.at > 0 && s.text[s.at-1] <= ' ' {
				s.at += strings.IndexByte(s.rest(), '\n') - 1
			}
		case '{', '[':
			open = append(open, c)
		case ']':
			if n := len(open); n > 0 && open[n-1] == '[' {
				open = open[:n-1]
			}
		case '}':
			for len(open) > 0 && open[len(open)-1] == '[' {
				open = open[:len(open)-1]
			}
			if len(open) == 0 {
				return
			}
			open = open[:len(open)-1]
		case '\n':
			s.at += cond.SpaceLen(s.rest())
			if s.at >= trouble && (len(open) == 0 || string(open) == "[" && (s.atKey() || s.atStatement())) {
				return
			}
			s.at--
		}
	}
}
