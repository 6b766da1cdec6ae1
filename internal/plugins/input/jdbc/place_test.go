package jdbc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const shop = "jdbc:postgresql://127.0.0.1:1/shop"

func orders(url, more string) string {
	return `jdbc { jdbc_connection_string => "` + url + `" statement => "SELECT * FROM orders WHERE id > :sql_last_value"
		use_column_value => true tracking_column => "id" ` + more + ` }`
}

// resume returns the value that each of the inputs starts from, and then stores the next ones.
func resume(t *testing.T, dataDir, inputs string, next ...int64) (found []int64) {
	t.Helper()
	t.Setenv("HOME", dataDir)
	l := plugintest.NewLoader(t, Spec())
	l.Host.DataDir = dataDir
	g, problems := config.Parse([]config.Source{{Name: "a.conf", Text: "input {" + inputs + "}"}}, config.Options{})
	loaded := loadtest.Of(l).LoadAll(g.Vertices, new(plugin.Problems))
	for _, v := range g.Vertices {
		if v.Kind() != plugin.KindInput {
			continue
		}
		c := loaded[v].Plugin.(*input).checkpoint
		value, err := c.Load()
		if len(next) > len(found) {
			err = errors.Join(err, c.Save(event.Int(next[len(found)])))
		}
		if err != nil {
			t.Fatal(err, problems)
		}
		defer func() { _ = c.Release() }()
		n, _ := value.Int()
		found = append(found, n)
	}
	return found
}

func TestTheValueOutlastsEditsThatKeepTheRows(t *testing.T) {
	for edited, want := range map[string]int64{
		orders(shop, `schedule => "* * * * *"`):              7,
		orders(shop, `tags => ["a"] jdbc_password => "new"`): 7,
		orders(shop+"?sslmode=disable&password=new", ""):     7,
		orders(shop+"?currentSchema=other", ""):              0,
		orders(shop+"2", ""):                                 0,
		orders(shop, `jdbc_user => "other"`):                 0,
		orders(shop, `parameters => { a => 1 }`):             0,
		orders(shop, `id => "other"`):                        0,
	} {
		dir := t.TempDir()
		resume(t, dir, orders(shop, ""), 7)
		if got := resume(t, dir, edited); got[0] != want {
			t.Errorf("%s starts from %d, want %d", edited, got[0], want)
		}
	}
}

func TestInputsThatReadTheSameRowsKeepAValueEach(t *testing.T) {
	dir := t.TempDir()
	a, b := orders(shop, `type => "a"`), orders(shop, `type => "b"`)
	resume(t, dir, a+b, 7, 3)
	if got := resume(t, dir, b+a); !slices.Equal(got, []int64{3, 7}) {
		t.Errorf("the two start from %v", got)
	}
	if got := resume(t, dir, b); got[0] != 3 {
		t.Errorf("the one that is left starts from %d", got[0])
	}
}

func TestAValueOfTheFirstReleaseIsFound(t *testing.T) {
	for folder, id := range map[string]string{"0766d314788c2777": "", "f190673e8f0ebc8f": `id => "orders"`} {
		dir := t.TempDir()
		old := filepath.Join(dir, "jdbc_input", "main", folder)
		fixture, err := os.ReadFile("testdata/format1-number")
		if err := errors.Join(err, os.MkdirAll(old, 0o700), os.WriteFile(filepath.Join(old, "last_run"), fixture, 0o600)); err != nil {
			t.Fatal(err)
		}
		for _, edit := range []string{"", ` schedule => "* * * * *"`} {
			if got := resume(t, dir, orders(shop, id+edit)); got[0] != 42 {
				t.Errorf("with%s %s, the input starts from %d", edit, id, got[0])
			}
		}
	}
}
