package ec2

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/plugin/plugintest"
)

func TestFieldsComeAsTheServiceGivesThem(t *testing.T) {
	var tagsAllowed atomic.Bool
	var requests atomic.Int64
	answers := map[string]string{
		"api/token": "session", "meta-data/placement/availability-zone": "eu-west-1a", "meta-data/mac": "0a",
		"meta-data/network/interfaces/macs/0a/vpc-id": "vpc-7", "dynamic/instance-identity/document": `{"accountId":"12"}`,
		"meta-data/tags/instance": "Name\nCost", "meta-data/tags/instance/Name": "web 1",
	}
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		answer, found := answers[strings.TrimPrefix(r.URL.Path, "/latest/")]
		if !found || strings.Contains(r.URL.Path, "tags") && !tagsAllowed.Load() {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		fmt.Fprint(w, answer)
	}))
	defer service.Close()
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", service.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "false")
	const options = `{"keys":["az","vpc_id","account_id"],"instance_tags":true,"tags_exclude":["Cost"],"retry_interval":0}`
	w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options))
	const known = `{"n":1,"az":"eu-west-1a","vpc_id":"vpc-7","account_id":"12"`
	plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{"n":1}`)), known+`}`)
	tagsAllowed.Store(true)
	plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{"n":1}`)), known+`,"Name":"web 1"}`)
	before := requests.Load()
	w.Run(plugintest.Events(t, `{}`))
	if requests.Load() != before {
		t.Error("the service is asked again though all is known")
	}
}
