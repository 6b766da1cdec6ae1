package elasticsearch

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/internal/wire/elastic/elastictest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestRecordContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		f := elastictest.NewFake(t, nil)
		options := fmt.Sprintf(`{"hosts":%q,"logstash_format":true,"replace_dots":true,"generate_id":true}`, f.URL)
		return plugintest.Destination{Output: plugintest.Start(t, plugintest.NewLoader(t, RecordSpec()), options), Received: f.Messages, Break: func() func() {
			f.Answer(always(503, "starting"))
			return func() { f.Answer(nil) }
		}}
	})
}
