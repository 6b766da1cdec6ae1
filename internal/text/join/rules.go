package join

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// start is the state in which no line has been taken.
const start = "start_state"

// Rule says that in any of the states From, which commas separate, a line that matches Pattern is
// taken and leads to the state To. A rule from start_state begins a joined line, and a rule that
// leads there ends it.
type Rule struct{ From, Pattern, To string }

func (r Rule) appliesIn(state string) bool {
	return slices.ContainsFunc(strings.Split(r.From, ","), func(from string) bool { return strings.TrimSpace(from) == state })
}

type rule struct {
	pattern *record.Regexp
	// next are the rules that may take the following line.
	next []*rule
	ends bool
}

// Rules is a compiled list of rules. It is safe for concurrent use.
type Rules struct {
	starts   []*rule
	log      *slog.Logger
	timeouts notice.Limiter
}

// Compile checks and compiles rules.
func Compile(written []Rule, env *plugin.Env) (*Rules, error) {
	if len(written) == 0 || !written[0].appliesIn(start) {
		return nil, errors.New("the first rule must be for start_state")
	}
	rules := &Rules{log: env.Log}
	compiled := make([]rule, len(written))
	for i, w := range written {
		r := &compiled[i]
		var err error
		if r.pattern, err = record.Compile(w.Pattern, env.Limits.RegexSteps); err != nil {
			return nil, err
		}
		if w.appliesIn(start) {
			rules.starts = append(rules.starts, r)
		}
		for k, next := range written {
			if next.appliesIn(w.To) && next.appliesIn(start) {
				r.ends = true
			} else if next.appliesIn(w.To) {
				r.next = append(r.next, &compiled[k])
			}
		}
		if w.To != "" && !r.ends && r.next == nil {
			return nil, fmt.Errorf("a rule leads to the state %q, which has no rule", w.To)
		}
	}
	return rules, nil
}

// first returns the first of the candidates that matches, or nil.
func (rules *Rules) first(candidates []*rule, text string) *rule {
	for _, r := range candidates {
		var search record.Search
		if search.Matches(r.pattern, text) {
			return r
		}
		if search.Err != nil {
			rules.timeouts.Warn(rules.log, "a multiline rule took more than limits.regex_steps, and counts as not matched", "text", notice.Excerpt(text))
		}
	}
	return nil
}

// Follow gives l to its group if a rule takes it, and reports whether one did.
func (j *Joiner[T]) Follow(key Key, rules *Rules, l Line[T]) bool {
	g := j.group(key)
	var taker *rule
	if g.state != nil {
		taker = rules.first(g.state.next, l.Text)
	}
	continues := taker != nil
	if !continues {
		taker = rules.first(rules.starts, l.Text)
	}
	if taker == nil {
		return false
	}
	if !continues {
		j.end(g, false)
	}
	j.add(g, l, continues)
	g.state = taker
	if taker.ends {
		j.end(g, false)
	}
	return true
}

// Reset ends a group, and takes its rules back to their start.
func (j *Joiner[T]) Reset(key Key) {
	if g := j.find(key); g != nil {
		g.state = nil
		j.end(g, false)
	}
}
