//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// block is a fenced block of a page.
type block struct {
	lang, text string
	file       string // the name after the language: the page's commands find the block in that file
	after      string // the rest of the page
}

var fence = regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```\n")

func blocksOf(page string) (blocks []block) {
	for _, at := range fence.FindAllStringSubmatchIndex(page, -1) {
		blocks = append(blocks, block{lang: page[at[2]:at[3]], file: page[at[4]:at[5]], text: page[at[6]:at[7]], after: page[at[1]:]})
	}
	return blocks
}

func eachPage(t *testing.T, visit func(t *testing.T, path, text string)) {
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../docs/reference/*.md", "../examples/*/README.md"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Fatalf("there is no %s", pattern)
		}
		for _, path := range paths {
			t.Run(strings.TrimPrefix(path, "../"), func(t *testing.T) {
				visit(t, path, readFile(t, path))
			})
		}
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// putFile writes a file, and the folders above it.
func putFile(t *testing.T, path, text string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// asShown returns the pattern of a text in which … stands for anything.
func asShown(text string) string {
	return "(?s)" + strings.ReplaceAll(regexp.QuoteMeta(text), "…", ".*")
}

func isAsShown(got, shown string) bool {
	return regexp.MustCompile("^" + asShown(strings.TrimSpace(shown)) + "$").MatchString(strings.TrimSpace(got))
}

func TestLinksInTheDocsResolve(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, found := range link.FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target := path
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Error(err)
			} else if found[2] != "" && !slices.Contains(anchorsOf(readFile(t, target)), found[2]) {
				t.Errorf("%s has no heading for #%s", target, found[2])
			}
		}
	})
}

func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

// The Go that the guide shows is compiled and run elsewhere. Indentation does not count.
func TestTheGoInTheDocsIsTestedCode(t *testing.T) {
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	paths, _ := filepath.Glob("../examples/custom/*.go")
	var source string
	for _, path := range append(paths, "../example_test.go") {
		source += readFile(t, path)
	}
	shown := 0
	for _, b := range blocksOf(readFile(t, "../docs/extending.md")) {
		if b.lang != "go" {
			continue
		}
		shown++
		if !strings.Contains(words(source), words(b.text)) {
			t.Errorf("neither examples/custom nor example_test.go has\n%s", b.text)
		}
	}
	if shown == 0 {
		t.Error("the page shows no Go")
	}
}

func TestTheArchitecturePageListsThePackages(t *testing.T) {
	var listed, present []string
	for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\|").FindAllStringSubmatch(readFile(t, "../docs/architecture.md"), -1) {
		for _, name := range regexp.MustCompile("`(\\w+)").FindAllStringSubmatch(row[1], -1) {
			listed = append(listed, name[1])
		}
	}
	folders, _ := filepath.Glob("../internal/*")
	for _, folder := range folders {
		present = append(present, filepath.Base(folder))
	}
	present = append(present, "bench", "cmd", "event", "examples", "plugin", "sluice")
	slices.Sort(present)
	slices.Sort(listed)
	listed = slices.Compact(listed)
	if !slices.Equal(listed, present) {
		t.Errorf("the page lists %v, but the module has %v", listed, present)
	}
}
