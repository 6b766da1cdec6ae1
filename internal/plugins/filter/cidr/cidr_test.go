package cidr

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestCIDR(t *testing.T) {
	const field = `{"address_field":"a","network":["10.0.0.0/8, 2001:db8::/32","%{n}"],"add_tag":"in"}`
	plugintest.Filter(t, Spec(),
		plugintest.One("array", field, `{"a":["x","2001:db8::1"]}`, `{"a":["x","2001:db8::1"],"tags":["in"]}`),
		plugintest.One("outside", field, `{"a":"11.0.0.0"}`, `{"a":"11.0.0.0"}`),
		plugintest.One("own network", field, `{"a":"11.0.0.1","n":["x","11.0.0.0/30"]}`, `{"a":"11.0.0.1","n":["x","11.0.0.0/30"],"tags":["in"]}`),
		plugintest.One("template", `{"address":["%{b}","%{a}"],"network":"10.0.0.1","add_tag":"in"}`, `{"a":"10.0.0.1"}`, `{"a":"10.0.0.1","tags":["in"]}`),
	)
}

func TestFileIsRefreshedUnlessEmpty(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "networks")
		write := func(content string) {
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			time.Sleep(601 * time.Second)
		}
		write("\uFEFF10.0.0.0/8\r\n\r\nnonsense\r\n")
		l, options := plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"address":"%%{a}","network_path":%q,"remove_field":"a"}`, path)
		plugintest.WantProblem(t, plugintest.Problems(t, l, options), plugin.CodeSuspicious, "nonsense")
		w := plugintest.NewWorker(t, plugintest.Start(t, l, options))
		const ten, eleven = `{"a":"10.0.0.1"}`, `{"a":"11.0.0.1"}`
		plugintest.WantEvents(t, w.Run(plugintest.Events(t, ten, eleven)), `{}`, eleven)
		for _, content := range []string{"11.0.0.0/8", ""} {
			write(content)
			plugintest.WantEvents(t, w.Run(plugintest.Events(t, ten, eleven)), ten, `{}`)
		}
	})
}
