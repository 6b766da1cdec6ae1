package redis

import (
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), "{"+options+"}")
}

func TestTrouble(t *testing.T) {
	s := linktest.Silent(t)
	in := start(t, s.Options+`, "key": "k", "data_type": "channel", "timeout": 0.05`)
	_, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	linktest.WantTrouble(t, in, s.Address)
	s.Break()
	linktest.WantTrouble(t, in, "refused")
}

func TestWrongOptions(t *testing.T) {
	for options, want := range map[string]string{
		`"key": "k", "cluster": true, "db": 1`:                "only database 0",
		`"key": "k", "cluster": true, "sentinel_master": "m"`: "both set",
		`"key": "k", "cluster": true, "path": "/s"`:           "Unix socket",
		`"key": "a{}b", "cluster": true`:                      "hash tag",
	} {
		problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec(), jsoncodec.Spec()), `{"data_type": "list", `+options+"}")
		plugintest.WantProblem(t, problems, plugin.CodeInvalidOption, want)
	}
}
