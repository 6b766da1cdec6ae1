//go:build services

package cloudwatchlogs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const moto = "http://127.0.0.1:15000"

func TestMoto(t *testing.T) {
	group := linktest.Fresh()
	names := `"log_group_name":"` + group + `","log_stream_name":"%{s}","message_field":"m"`
	at := func(offset time.Duration, stream, message string) string {
		return fmt.Sprintf(`{"@timestamp":%q,"s":%q,"m":%q}`, time.Now().Add(offset).Format(time.RFC3339), stream, message)
	}
	out := load(t, moto, names+`,"log_retention_days":7`)
	if err := out.Plugin.(plugin.Prober).Probe(t.Context()); err != nil {
		t.Fatalf("run scripts/services start moto: %v", err)
	}
	if got := httpfake.Fates(t, load(t, moto, names+`,"auto_create_group":false`), at(0, "a", "held")); got != "r" {
		t.Errorf("without a group: %s", got)
	}
	got := httpfake.Fates(t, out, at(0, "a", "żółć"), at(3*time.Hour, "a", "future"), at(-48*time.Hour, "a", "first"), at(0, "b", "other"), at(-400*time.Hour, "a", "old"))
	if got != "dxddx" {
		t.Errorf("got %s", got)
	}
	ask := func(action, members, list, key string) (all []string) {
		reply, err := out.Plugin.(*output).api.Call(t.Context(), action, nil, []byte("{"+members+"}"))
		if err != nil {
			t.Fatal(err)
		}
		items, _ := plugintest.Value(t, string(reply)).Object().Get(list)
		for _, item := range items.Items() {
			v, _ := item.Object().Get(key)
			all = append(all, v.Text())
		}
		return all
	}
	stored := ask("GetLogEvents", `"logGroupName":"`+group+`","logStreamName":"a"`, "events", "message")
	retention := ask("DescribeLogGroups", `"logGroupNamePrefix":"`+group+`"`, "logGroups", "retentionInDays")
	if got := strings.Join(append(stored, retention...), " "); got != "first żółć 7" {
		t.Errorf("the stream and the retention are %s", got)
	}
}
