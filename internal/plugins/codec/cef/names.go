package cef

import (
	_ "embed"
	"iter"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// names says which field each part of a message goes to, and back.
type names struct {
	header  [7]event.Path
	syslog  event.Path
	read    map[string]destination // by short key and by full name
	written map[string]string      // by field
}

type destination struct {
	field  event.Path
	isTime bool
}

//go:embed names.txt
var table string

func dotted(name string) string {
	if name[0] == '@' {
		return name
	}
	return "[" + strings.ReplaceAll(name, ".", "][") + "]"
}

func newNames(o *Options, env *plugin.Env) names {
	pick := func(legacy, ecs string) event.Path { return event.MustPath(env.Pick(legacy, dotted(ecs))) }
	n := names{
		header: [...]event.Path{
			pick("cefVersion", "cef.version"), pick("deviceVendor", "observer.vendor"), pick("deviceProduct", "observer.product"),
			pick("deviceVersion", "observer.version"), pick("deviceEventClassId", "event.code"), pick("name", "cef.name"),
			pick("severity", "event.severity"),
		},
		syslog: pick("syslog", "log.syslog.header"), read: map[string]destination{}, written: map[string]string{},
	}
	for words := range rows(o.Device) {
		name, ecs := words[0], words[1]
		key, older := name, ""
		to := destination{field: pick(name, ecs)}
		for _, word := range words[2:] {
			if word == "(time)" {
				to.isTime = env.ECS()
			} else if word[0] == '~' {
				older = word[1:]
			} else {
				key = word
			}
		}
		spelled := func(full string) string {
			if o.ReverseMapping {
				return key
			}
			return full
		}
		n.read[key], n.read[name] = to, to
		n.written[to.field.String()], n.written[name] = spelled(name), spelled(name)
		if older != "" {
			n.read[older], n.written[older] = destination{field: pick(older, ecs)}, spelled(older)
		}
	}
	return n
}

// rows returns the words of each line of the table that applies, with the placeholders filled in.
func rows(device string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var variants []*strings.Replacer
		for line := range strings.Lines(table) {
			switch section := strings.TrimSpace(line); section {
			case "[all]", "[" + device + "]":
				variants = []*strings.Replacer{strings.NewReplacer()}
			case "[sides]":
				variants = []*strings.Replacer{strings.NewReplacer("SIDE", "source", "^", "s"), strings.NewReplacer("SIDE", "destination", "^", "d")}
			case "[numbered]":
				variants = nil
				for i := range 15 {
					variants = append(variants, strings.NewReplacer("%", strconv.Itoa(i+1)))
				}
			case "[host]", "[observer]":
				variants = nil
			default:
				for _, variant := range variants {
					if section != "" && section[0] != '#' && !yield(strings.Fields(variant.Replace(section))) {
						return
					}
				}
			}
		}
	}
}
