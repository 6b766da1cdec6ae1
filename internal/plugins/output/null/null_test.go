package null

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		return plugintest.Destination{Output: plugintest.Start(t, plugintest.NewLoader(t, Spec()), "{}")}
	})
}
