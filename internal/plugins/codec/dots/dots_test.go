package dots

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDots(t *testing.T) {
	plugintest.WantEncoded(t, plugintest.Codec(t, plugintest.NewLoader(t, Spec()), "{}"), `{"a":1}`, ".")
}
