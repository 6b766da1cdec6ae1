//go:build unix

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/sluice/sluice"

// outsideModule copies examples/custom, and has the copy take Sluice from this checkout. It needs no
// network, since it requires just what Sluice does.
func outsideModule(t *testing.T) (dir string, goTool func(args ...string)) {
	dir = t.TempDir()
	root, err := filepath.Abs("..")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("../examples/custom"))
	}
	if err != nil {
		t.Fatal(err)
	}
	putFile(t, dir+"/go.mod", readFile(t, "../go.mod"))
	putFile(t, dir+"/go.sum", readFile(t, "../go.sum"))
	goTool = func(args ...string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %q: %v\n%s", args, err, out)
		}
	}
	goTool("mod", "edit", "-module", "example.com/custom", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	return dir, goTool
}

// custom is the binary of examples/custom, and a folder to run it in.
type custom struct {
	*testing.T
	binary, dir string
}

func (c custom) command(args ...string) *exec.Cmd {
	cmd := command(c.T, args...)
	cmd.Path, cmd.Dir = c.binary, c.dir
	return cmd
}

// prints runs a command to its end, whatever its status, and looks for the texts in what it printed.
func (c custom) prints(args []string, texts ...string) {
	c.Helper()
	out, _ := c.command(args...).CombinedOutput()
	c.contains(string(out), texts...)
}

func (c custom) contains(got string, texts ...string) {
	c.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			c.Errorf("there is no %q in\n%.3000s", text, got)
		}
	}
}

func (c custom) start(args ...string) *site {
	d := startCommand(c.T, c.command(append(args, "--api.http.port", "0", "--path.data", c.dir)...))
	return &site{d, d.ready()}
}

func (c custom) written(file string) []string { return linesOf(filepath.Join(c.dir, file)) }

func TestAnOutsidePluginGetsEverything(t *testing.T) {
	t.Parallel()
	dir, goTool := outsideModule(t)
	goTool("build", "-buildvcs=false", "-o", "custom")
	goTool("test", "-vet=off") // vet would analyse every dependency first
	for name, check := range map[string]func(custom){
		"check": custom.checks, "reference and schema": custom.describes, "editor": custom.edits,
		"retry and dead letters": custom.retries, "sharding, metrics and tap": custom.shards,
	} {
		t.Run(name, func(t *testing.T) {
			c := custom{t, dir + "/custom", t.TempDir()}
			putFile(t, c.dir+"/pipeline.yaml", readFile(t, dir+"/pipeline.yaml"))
			check(c)
		})
	}
}

func (c custom) checks() {
	if out, err := c.command("check", "-f", "pipeline.yaml").CombinedOutput(); err != nil {
		c.Errorf("%v\n%s", err, out)
	}
	c.prints([]string{"check", "-e", `filter { shout { sorce => a } shuot {} } output { ledger { path => "" } }`},
		`-e:1:18: error: the shout filter has no option "sorce"`, `did you mean "source"`, `did you mean "shout"`, "-e:1:68: error: path is empty")
	c.prints([]string{"check", "-e", `filter { shout { source => absent } }`}, "warning", "absent")
}

func (c custom) describes() {
	c.prints([]string{"plugins"}, "filter-shout", "Puts the text of a field in capitals.", "filter-grok")
	c.prints([]string{"plugins", "ledger"}, "# output-ledger", "| `path` | string | required | The file. Its folder must exist. |")
	c.prints([]string{"plugins", "--schema"}, `"filter-shout"`, `"output-ledger"`, "The field to shout.")
}

func (c custom) edits() {
	s := c.start("demo")
	_, forms := s.call("plugins", "")
	c.contains(forms, `"component":"output-ledger"`, `"help":"The field to shout."`)
	_, tried := s.call("try", s.draft(`input { stdin {} } filter { shout {} } output { ledger { path => "draft.txt" } }`, `"lines":["quiet"]`))
	c.contains(tried, `"message":"QUIET"`)
	if len(c.written("draft.txt")) > 0 {
		c.Error("the trial wrote to its output")
	}
	s.terminate()
}

func (c custom) retries() {
	s := c.start("run", "-e", `input { stdin { codec => json_lines } } output { ledger { id => book path => "later/book.txt" } }`)
	fmt.Fprint(s.stdin, "{\"message\":\"kept\"}\n{\"message\":7}\n")
	s.logs(1, "later/book.txt: no such file or directory")
	putFile(c.T, c.dir+"/later/.keep", "")
	s.stdin.Close()
	s.succeeds()
	if got := c.written("later/book.txt"); !slices.Equal(got, []string{`"kept"`}) {
		c.Errorf("the ledger holds %q", got)
	}
	c.prints([]string{"dlq", "list", "--path.data", c.dir}, "book", "message holds no text")
}

func (c custom) shards() {
	s := c.start("run", "-f", "pipeline.yaml")
	sent := 0
	send := func() {
		sent++
		fmt.Fprintf(s.stdin, "{\"message\":\"n%d\"}\n", sent)
		s.until("the event", func() bool { return len(c.written("east.txt"))+len(c.written("west.txt")) == sent })
	}
	tap := startCommand(c.T, c.command("tap", "loud", "--count", "1", "--url", s.url))
	s.until("a tapped event, and both shards", func() bool {
		send()
		return strings.Contains(tap.log(), `"message":"N`) && len(c.written("east.txt")) > 0 && len(c.written("west.txt")) > 0
	})
	for pattern, want := range map[string]int{
		`sluice_vertex_events_out_total\{.*"loud"`:      sent,
		`sluice_shard_events_out_total\{.*"books/east"`: len(c.written("east.txt")),
	} {
		s.until(pattern, func() bool { return metric(s.url, pattern) == float64(want) })
	}

	// A folder in place of its file breaks east, and west takes over.
	kept := c.written("east.txt")
	if err := os.Remove(c.dir + "/east.txt"); err != nil {
		c.Fatal(err)
	}
	putFile(c.T, c.dir+"/east.txt/.keep", "")
	sent -= len(kept)
	for range 6 {
		send()
	}
	s.terminate()
}
