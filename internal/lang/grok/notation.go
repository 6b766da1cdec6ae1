package grok

import "strings"

// render translates a rule from the library's notation to grok's syntax. It trusts its input,
// which is embedded and tested.
func (r rule) render(naming Naming) string {
	w := renderer{naming: naming, namespace: r.namespace}
	w.sequence(unfold(r.body))
	return w.out.String()
}

// unfold joins the lines of a rule as their first characters say.
func unfold(body string) string {
	var b strings.Builder
	for line := range strings.Lines(body) {
		switch line = strings.TrimSpace(line); {
		case line == "":
		case line[0] == '&':
			b.WriteString(line[2:])
		case line[0] == '>':
			b.WriteString(`\t` + line[2:])
		case line[0] == '|':
			b.WriteString("|" + line[2:])
		case b.Len() == 0:
			b.WriteString(line)
		default:
			b.WriteString(" " + line)
		}
	}
	return b.String()
}

type renderer struct {
	naming    Naming
	namespace string
	out       strings.Builder
}

func (w *renderer) sequence(text string) {
	for text != "" {
		n := 1
		switch c := text[0]; {
		case c == '\\':
			n = 2
		case c == '[':
			n = classLength(text)
		case c == '(' && text[1] != '?':
			w.out.WriteString("(?:")
			text = text[1:]
			continue
		case c == '{' && text[1] > '9':
			end := 1 + closingBrace(text[1:])
			w.braces(text[1:end])
			text = text[end+1:]
			continue
		}
		w.out.WriteString(text[:n])
		text = text[n:]
	}
}

// classLength returns the length of the character class that text starts with.
func classLength(text string) int {
	n := 1
	for text[n] != ']' {
		switch text[n] {
		case '\\':
			n += 2
		case '[':
			n += classLength(text[n:])
		default:
			n++
		}
	}
	return n + 1
}

func (w *renderer) braces(inside string) {
	for naming, prefix := range [...]string{Legacy: "legacy:", ECS: "ecs:"} {
		if text, ok := strings.CutPrefix(inside, prefix); ok {
			if Naming(naming) == w.naming {
				w.sequence(text)
			}
			return
		}
	}
	words := strings.Fields(inside)
	name, field := words[0], "_"
	if len(words) > 1 {
		field = words[min(1+int(w.naming), len(words)-1)]
	}
	if placeholder, rest, ok := strings.Cut(field, "|"); ok {
		w.out.WriteString("(?:" + placeholder + "|")
		w.use(name, rest)
		w.out.WriteString(")")
	} else {
		w.use(name, field)
	}
}

func (w *renderer) use(name, field string) {
	if !isFragment(name) {
		if field != "_" {
			name += ":" + w.fieldReference(field)
		}
		w.out.WriteString("%{" + name + "}")
		return
	}
	fragment, ok := ruleIndex()[w.naming][name]
	if !ok {
		panic("grok: the library has no fragment " + name)
	}
	opening := "(?:"
	if field != "_" {
		opening = "(?<" + w.fieldReference(field) + ">"
	}
	w.out.WriteString(opening + fragment.render(w.naming) + ")")
}

// fieldReference turns a.b:type into [a][b]:type.
func (w *renderer) fieldReference(field string) string {
	if !strings.Contains(field, ".") {
		return field
	}
	if field[0] == '.' {
		field = w.namespace + field
	}
	path, typeName, typed := strings.Cut(field, ":")
	path = "[" + strings.ReplaceAll(path, ".", "][") + "]"
	if typed {
		return path + ":" + typeName
	}
	return path
}
