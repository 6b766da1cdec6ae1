package dissect

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// kind is what becomes of a key's value. Values are stored in the order of their kinds.
type kind uint8

const (
	skipped kind = iota
	plain
	appended
	indirect
)

// key is one %{...} of a pattern.
type key struct {
	kind
	name      string
	field     event.Path
	malformed error  // instead of field
	before    string // the delimiter
	padded    bool   // the delimiter after it may repeat
	ordinal   int
	namesake  int // for an indirect key, the first other key of its name, or -1
}

// pattern is a parsed mapping. Text after the last key is the delimiter before one more, skipped.
type pattern struct {
	keys   []key
	stored []int // the keys that are not skipped, in the order of storing
}

func parsePattern(text string) (*pattern, error) {
	p := new(pattern)
	for rest := text; ; {
		before, after, _ := strings.Cut(rest, "%{")
		written, after, closed := strings.Cut(after, "}")
		if !closed {
			break
		}
		k, err := parseKey(written)
		if err != nil {
			return nil, fmt.Errorf("%%{%s} %w", written, err)
		}
		k.before = before
		p.keys, rest = append(p.keys, k), after
	}
	if len(p.keys) == 0 {
		return nil, errors.New("there is no %{key}")
	}
	if last := text[strings.LastIndexByte(text, '}')+1:]; last != "" { // Logstash ignores all up to a literal }
		p.keys = append(p.keys, key{before: last})
	}
	for i := range p.keys {
		if p.keys[i].kind != skipped {
			p.stored = append(p.stored, i)
		}
		if p.keys[i].kind == indirect {
			p.keys[i].namesake = p.namesake(i)
		}
	}
	slices.SortStableFunc(p.stored, func(i, j int) int { return p.keys[i].rank() - p.keys[j].rank() })
	return p, nil
}

func (k *key) rank() int {
	if k.kind == appended {
		return int(k.kind)*100 + k.ordinal
	}
	return int(k.kind) * 100
}

func (p *pattern) namesake(i int) int {
	for j := range p.keys {
		if j != i && p.keys[j].name == p.keys[i].name {
			return j
		}
	}
	return -1
}

func parseKey(written string) (key, error) {
	k := key{kind: plain, name: written}
	switch {
	case written == "":
		return key{}, nil
	case strings.HasPrefix(written, "+&") || strings.HasPrefix(written, "&+"):
		return k, errors.New("cannot both append and be indirect")
	case written[0] == '?':
		k.kind, k.name = skipped, written[1:]
	case written[0] == '+':
		k.kind, k.name = appended, written[1:]
	case written[0] == '&':
		k.kind, k.name = indirect, written[1:]
	}
	k.name, k.padded = strings.CutSuffix(k.name, "->")
	if slash := strings.LastIndexByte(k.name, '/'); slash >= 0 {
		if digits := k.name[slash+1:]; digits != "" && len(digits) <= 2 && rubystr.AllDigits(digits) {
			k.ordinal, _ = strconv.Atoi(digits)
			k.name = k.name[:slash]
			if !k.padded {
				k.name, k.padded = strings.CutSuffix(k.name, "->")
			}
		}
	}
	if k.name == "" && k.kind >= appended {
		return k, errors.New("needs a name")
	}
	if k.kind != skipped {
		k.field, k.malformed = event.ParsePath(k.name)
	}
	return k, nil
}

// hopeless returns the reason, if there is one, why the pattern can never succeed.
func (p *pattern) hopeless() error {
	for i, k := range p.keys {
		if k.malformed != nil {
			return k.malformed
		}
		if i > 0 && k.before == "" {
			return fmt.Errorf("no delimiter stands between the keys %q and %q", p.keys[i-1].name, k.name)
		}
	}
	return nil
}

// sets returns the fields that the pattern writes, with the zero Path for an indirect one.
func (p *pattern) sets() []event.Path {
	fields := make([]event.Path, len(p.stored))
	for n, i := range p.stored {
		if p.keys[i].kind != indirect {
			fields[n] = p.keys[i].field
		}
	}
	return fields
}
