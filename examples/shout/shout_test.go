package shout

import (
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestShout(t *testing.T) {
	plugintest.Filter(t, Spec(),
		plugintest.One("text", `{"add_tag":"loud"}`, `{"message":"hi"}`, `{"message":"HI","tags":["loud"]}`),
		plugintest.One("no field", `{"add_tag":"loud"}`, `{}`, `{}`),
	)
}
