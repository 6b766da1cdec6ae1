package cloudwatchlogs

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/pick"
	"github.com/sluice/sluice/plugin"
)

const maxName = 512

// namer gives an event's group, or its stream.
type namer struct {
	option string
	choice pick.Choice
	check  func(name string) error
}

func newNamer(env *plugin.Env, syntax pick.Syntax, option string, written []string, check func(string) error) namer {
	n := namer{option, syntax.Choice(env, option, written), check}
	for i, t := range n.choice {
		if err := check(written[i]); err != nil && t.IsStatic() {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, written[i]), "%v", err)
		}
	}
	return n
}

// name also reports whether the name came from the event.
func (n *namer) name(e *event.Event) (name string, chosen bool, err error) {
	for i := range n.choice {
		if name, whole := n.choice[i].Text(e); whole && name != "" {
			return name, n.choice[i].EventChooses(), n.check(name)
		}
	}
	return "", false, fmt.Errorf("the event lacks a field of %s", n.option)
}

func checkGroup(name string) error {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune("0123456789._-/#", r)
	}
	if name == "" || len(name) > maxName || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("%.100q cannot be a log group, which has 1 to %d letters, digits and any of ._-/#", name, maxName)
	}
	return nil
}

func checkStream(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxName || strings.ContainsAny(name, ":*") {
		return fmt.Errorf("%.100q cannot be a log stream, which has 1 to %d characters, and no : or *", name, maxName)
	}
	return nil
}
