package configtest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/text/yamltext"
)

// rewrite returns the text with new expectations for the tests that failed. It replaces only the
// lines of their expect keys, so all else stays byte for byte.
func rewrite(path, text string, f *file, results []Result) (string, error) {
	var document yaml.Node
	if err := yamltext.Unmarshal(text, &document); err != nil {
		return "", err
	}
	_, tests := entry(document.Content[0], "tests")
	if tests == nil || len(tests.Content) != len(results) {
		return "", errors.New("the list of tests comes from an alias; write it out")
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, result := range slices.Backward(results) {
		if !result.Failed() || result.Err != nil {
			continue
		}
		var err error
		if lines, err = rewriteTest(lines, tests.Content[i], result); err != nil {
			return "", fmt.Errorf("the test at line %d: %w", result.Pos.Line, err)
		}
	}
	text = strings.Join(lines, "\n") + "\n"
	sameValue := func(a, b graph.Value) bool { return same(load.ValueOf(a), load.ValueOf(b)) }
	sameInput := func(a, b *test) bool { return slices.EqualFunc(a.feed, b.feed, sameValue) }
	if after, problems := parse(path, text, true); problems.Errors() > 0 || !slices.EqualFunc(f.tests, after.tests, sameInput) {
		return "", errors.New("new expectations would change more of the file than themselves; edit it by hand")
	}
	return text, nil
}

func rewriteTest(lines []string, test *yaml.Node, result Result) ([]string, error) {
	if test.Kind != yaml.MappingNode || test.Style&yaml.FlowStyle != 0 {
		return nil, errors.New("it is an alias, or stands in braces; write it with one key a line")
	}
	if slices.ContainsFunc(result.mismatches, func(m mismatch) bool { return m.recorded }) {
		return nil, errors.New("its expected events are in a file of their own; edit that file, or record it again")
	}
	key, value := entry(test, "expect")
	if value == nil && result.asserts || value != nil && sharesNodes(value) {
		return nil, errors.New("its expectations have anchors or aliases, which other tests may share; edit them by hand")
	}
	indent := test.Content[0].Column - 1
	lead, old := strings.Repeat(" ", indent), "expect:"
	var start, end int
	if key == nil {
		start = blockEnd(lines, test.Content[len(test.Content)-2].Line, indent)
		end = start
	} else {
		start, end = key.Line-1, blockEnd(lines, key.Line, indent)
		lead = lines[start][:indent] // which may hold the test's dash
		old = strings.Repeat(" ", indent) + strings.Join(lines[start:end], "\n")[indent:]
	}
	block, err := amend(old, result.mismatches)
	if err != nil {
		return nil, err
	}
	for i := range block {
		if block[i] != "" {
			block[i], lead = lead+block[i], strings.Repeat(" ", indent)
		}
	}
	return slices.Replace(lines, start, end, block...), nil
}

func sharesNodes(n *yaml.Node) bool {
	return n.Anchor != "" || n.Alias != nil || n.Tag == "!!merge" || slices.ContainsFunc(n.Content, sharesNodes)
}

// blockEnd returns the index after the last line that belongs to the key on the given line.
func blockEnd(lines []string, keyLine, indent int) int {
	end := keyLine
	for i := keyLine; i < len(lines); i++ {
		text := strings.TrimLeft(lines[i], " ")
		switch depth := len(lines[i]) - len(text); {
		case strings.TrimSpace(text) == "":
		case depth > indent || depth == indent && strings.ContainsAny(text[:1], "-]}"):
			end = i + 1
		case text[0] != '#':
			return end
		}
	}
	return end
}

// save replaces a file in one step, in the encoding and with the line endings that it had.
func save(path string, old []byte, text string) (err error) {
	saved, mark := charset.Charset{}.OfFile(string(old))
	if bytes.Contains(old, []byte(saved.Encode("\r\n"))) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	text = string(old[:mark]) + saved.Encode(text)
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".sluice-test-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.WriteString(text)
	if err = errors.Join(err, next.Chmod(info.Mode().Perm()), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
