package grok

import (
	"embed"
	"io/fs"
	"strings"
	"sync"
)

// The notation of these files is described in library/README.md.
//
//go:embed library/*.rules
var libraryFiles embed.FS

// rule is one definition, still as it is written in its file.
type rule struct {
	body      string
	namespace string
}

// ruleIndex finds the rules of each naming. Only the rules that a pattern uses are ever rendered.
var ruleIndex = sync.OnceValue(func() [2]map[string]rule {
	index := [2]map[string]rule{Legacy: make(map[string]rule, 512), ECS: make(map[string]rule, 512)}
	eachRule(func(name string, naming Naming, r rule) { index[naming][name] = r })
	return index
})

func eachRule(visit func(name string, naming Naming, r rule)) {
	files, _ := fs.Glob(libraryFiles, "library/*")
	for _, file := range files {
		data, _ := libraryFiles.ReadFile(file)
		var namespace string
		for text := string(data); text != ""; {
			var entry string
			entry, text = cutEntry(text)
			if value, ok := strings.CutPrefix(entry, "namespace "); ok {
				namespace = strings.TrimSpace(value)
			} else if head, body, ok := strings.Cut(entry, " ="); ok && entry[0] != '#' {
				name, only, _ := strings.Cut(head, " ")
				if only != "ecs" {
					visit(name, Legacy, rule{body, namespace})
				}
				if only != "legacy" {
					visit(name, ECS, rule{body, namespace})
				}
			}
		}
	}
}

// cutEntry splits off the first line and the indented lines that follow it.
func cutEntry(text string) (entry, rest string) {
	n := 0
	for line := range strings.Lines(text) {
		if n > 0 && line[0] != ' ' {
			break
		}
		n += len(line)
	}
	return text[:n], text[n:]
}

// isFragment reports whether name is private to the library.
func isFragment(name string) bool { return 'a' <= name[0] && name[0] <= 'z' }

// builtin returns a built-in pattern in grok's own syntax.
func builtin(name string, naming Naming) (string, bool) {
	r, ok := ruleIndex()[naming][name]
	if !ok || isFragment(name) {
		return "", false
	}
	return r.render(naming), true
}

func builtinNames(naming Naming) []string {
	var names []string
	for name := range ruleIndex()[naming] {
		if !isFragment(name) {
			names = append(names, name)
		}
	}
	return names
}
