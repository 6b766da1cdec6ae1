package rabbitmq

import (
	"context"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugin/plugintest"
	jsoncodec "github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/shared/link/linktest"
)

const direct = `, "exchange": "x", "exchange_type": "direct"`

func loader(t *testing.T) *plugin.Loader { return plugintest.Loader(t, Spec(), jsoncodec.Spec()) }

func start(t *testing.T, options string) *plugin.Instance {
	return plugintest.Start(t, loader(t), "{"+options+"}")
}

func TestUnreachableBroker(t *testing.T) {
	s := linktest.Silent(t)
	out := start(t, s.Options+direct)
	linktest.WantRetry(t, out, context.DeadlineExceeded.Error())
	s.Break()
	linktest.WantRetry(t, out, "refused")
}

func TestWrongOptions(t *testing.T) {
	for options, want := range map[string]string{
		`"message_properties": {"content_typ": "a"}`:   "content_type",
		`"message_properties": {"expiration": "soon"}`: "milliseconds",
		`"message_properties": {"headers": "a"}`:       "hash",
		`"key": "` + strings.Repeat("k", 256) + `"`:    "at most 255",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"host": "127.0.0.1"`+direct+", "+options+"}"), graph.CodeInvalidOption, want)
	}
	plugintest.WantProblem(t, plugintest.Problems(t, loader(t), `{"host": "127.0.0.1", "ssl": true`+direct+"}"), graph.CodeSuspicious, "not checked")
}
