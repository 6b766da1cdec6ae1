package netflow

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/internal/text/yamltext"
	"github.com/sluice/sluice/plugin"
)

// element is the meaning of a field ID.
type element struct {
	name   string
	format format
}

type elementID struct {
	version    uint8
	enterprise uint32
	id         uint16
}

type elements map[elementID]element

const reverseEnterprise = 29305 // RFC 5103

//go:embed elements.txt
var table string

// formatNamed reads a type of the table, or of Logstash's definition files.
func formatNamed(name string) (format, bool) {
	switch name = strings.TrimRight(strings.TrimPrefix(name, ":"), "0123456789"); name {
	case "", "uint":
		return unsigned, true
	case "int":
		return signed, true
	case "float", "double":
		return float, true
	case "s", "string":
		return text, true
	case "hex", "octetarray":
		return octets, true
	case "ip", "ip4_addr", "ip6_addr":
		return address, true
	case "mac", "mac_addr":
		return mac, true
	case "skip":
		return skipped, true
	case "acl_id_asa":
		return aclID, true
	case "application_id":
		return applicationID, true
	case "forwarding_status":
		return forwardingStatus, true
	case "mpls_label_stack_octets":
		return mplsLabel, true
	}
	return 0, false
}

// builtIn reads the table, which explains its own notation.
var builtIn = sync.OnceValue(func() elements {
	all := elements{}
	var at elementID
	var section, prefix string
	for line := range strings.Lines(table) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0][0] == '#' {
			continue
		}
		if words[0] == "==" {
			enterprise, _ := strconv.ParseUint(words[1], 10, 32) // 0 for a named section
			section, prefix, at = words[1], strings.Join(words[2:], ""), elementID{version: 10, enterprise: uint32(enterprise)}
			if section == "v9" {
				at.version = 9
			}
			continue
		}
		for _, word := range words {
			if id, err := strconv.ParseUint(word, 10, 16); err == nil {
				at.id = uint16(id)
				continue
			}
			own, legacy, _ := strings.Cut(word, "/")
			e := parseElement(own, unsigned)
			e.name = prefix + e.name
			all[at] = e
			if section == "iana" {
				all[elementID{10, reverseEnterprise, at.id}] = element{"reverse" + strings.ToUpper(e.name[:1]) + e.name[1:], e.format}
				if legacy != "" {
					e = parseElement(legacy, e.format)
				}
				all[elementID{9, 0, at.id}] = e
			}
			at.id++
		}
	}
	all.derive()
	return all
})

func parseElement(word string, otherwise format) element {
	name, kind, typed := strings.Cut(word, ":")
	if name == "-" {
		return element{name, skipped}
	}
	if typed {
		otherwise, _ = formatNamed(kind)
	}
	return element{name, otherwise}
}

// derive adds the vendors' fields that follow a rule.
func (all elements) derive() {
	const citrix, cert, certReverse, barracuda, barracudaToo = 5951, 6871, 1 << 14, 10704, 12326
	for id := uint16(270); id <= 541; id++ {
		at := elementID{10, citrix, id}
		all[at] = element{fmt.Sprint("netscalerUnknown", id), all[at].format}
	}
	for at, e := range maps.Clone(all) {
		switch at.enterprise {
		case cert:
			all[elementID{10, cert, at.id + certReverse}] = element{"reverse" + strings.ToUpper(e.name[:1]) + e.name[1:], e.format}
		case barracuda:
			all[elementID{10, barracudaToo, at.id}] = e
		}
	}
}

func (all elements) compile(version uint8, specs []fieldSpec) *template {
	scopes := []string{1: "scope_system", "scope_interface", "scope_line_card", "scope_netflow_cache", "scope_template"}
	t := &template{specs: specs}
	for _, spec := range specs {
		if spec.Length == 0 {
			continue
		}
		e, known := all[elementID{version, spec.Enterprise, spec.ID}]
		if spec.Scope {
			if known = 0 < spec.ID && int(spec.ID) < len(scopes); known {
				e = element{scopes[spec.ID], unsigned}
			}
		}
		if !known {
			e = element{fmt.Sprintf("unknown_%d_%d", spec.Enterprise, spec.ID), octets}
		}
		if e.format == unsigned {
			e.format = timeFormat(version, e.name)
		}
		t.fields = append(t.fields, field{e, int(spec.Length)})
		t.leastSize++
		if spec.Length != variableLength {
			t.leastSize += int(spec.Length) - 1
		}
	}
	return t
}

// timeFormat picks the numbers that become times, which Logstash does by their names.
func timeFormat(version uint8, name string) format {
	if version == 9 {
		if strings.HasSuffix(name, "_switched") {
			return uptime
		}
		return unsigned
	}
	switch name {
	case "flowStartSeconds", "flowEndSeconds":
		return seconds
	case "flowStartMilliseconds", "flowEndMilliseconds":
		return milliseconds
	case "flowStartMicroseconds", "flowEndMicroseconds", "flowStartNanoseconds", "flowEndNanoseconds":
		return ntpTime
	}
	return unsigned
}

// lastWins is a YAML mapping as Ruby reads it: a key may repeat, and its last value counts.
type lastWins[K comparable, V any] map[K]V

func (m *lastWins[K, V]) UnmarshalYAML(n *yaml.Node) error {
	*m = (lastWins[K, V]{})
	if n.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected a mapping from numbers", n.Line)
	}
	for pair := range slices.Chunk(n.Content, 2) {
		var key K
		var value V
		if err := errors.Join(pair[0].Decode(&key), pair[1].Decode(&value)); err != nil {
			return err
		}
		(*m)[key] = value
	}
	return nil
}

// define adds the definitions of a user's file, if there is one.
func (all elements) define(env *plugin.Env, option string, path plugin.File, version uint8) {
	if path == "" {
		return
	}
	byEnterprise := lastWins[uint32, lastWins[uint16, yaml.Node]]{}
	content, err := textfile.Read(string(path))
	if err == nil && version == 9 {
		var definitions lastWins[uint16, yaml.Node]
		err = yamltext.Unmarshal(content, &definitions)
		byEnterprise[0] = definitions
	} else if err == nil {
		err = yamltext.Unmarshal(content, &byEnterprise)
	}
	if err != nil {
		env.Errorf(plugin.CodeSyntax, env.At(option), "cannot read %s: %v", path, err)
	}
	for enterprise, definitions := range byEnterprise {
		for id, n := range definitions {
			var parts []string
			f, ok := unsigned, n.Decode(&parts) == nil && len(parts) > 0
			if ok {
				f, ok = formatNamed(parts[0])
			}
			if !ok || len(parts) < 2 && f != skipped {
				env.Errorf(plugin.CodeSyntax, plugin.Pos{File: string(path), Line: n.Line, Column: n.Column}, "field %d is not a known type and a name", id).
					Hintf("write a list such as :uint32 and :my_field; other types are :string, :ip4_addr, :ip6_addr, :mac_addr and :skip")
				continue
			}
			all[elementID{version, enterprise, id}] = element{strings.TrimPrefix(parts[len(parts)-1], ":"), f}
		}
	}
}
