package e2e

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/httpclient/httpfake"
)

func TestFluentBitOutputsOverHTTP(t *testing.T) {
	t.Setenv("LABELS", "site=harbor, $level")
	t.Setenv("WHO", "pat")
	t.Setenv("AWS_ACCESS_KEY_ID", "KEY")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	const in = `{"level":"warn","msg":"a \"b\"","pod":{"name":"cart","app.tier":"web"},"n":2}` + "\n"
	for _, c := range []struct{ options, headers, want string }{
		{"Name loki; Labels ${LABELS}, who=${WHO}, part=$TAG[1]; Label_Keys $pod['app.tier']; Line_Format key_value; Tenant_ID_Key level; Tenant_ID other", "X-Scope-OrgID",
			`/loki/api/v1/push warn {"streams":[{"stream":{"level":"warn","part":"web","pod_app_tier":"web","site":"harbor","who":"pat"},` +
				`"values":[["T","msg=\"a \\\"b\\\"\" pod=\"map[name:\\\"cart\\\"]\" n=2"]]}]}`},
		{"Name loki; Structured_Metadata $n; Structured_Metadata_Map_Keys $pod; Remove_Keys level; Drop_Single_Key raw; Bearer_Token t; Compress gzip", "Authorization",
			`/loki/api/v1/push Bearer t {"streams":[{"stream":{"job":"fluent-bit"},"values":[["T","a \"b\"",{"name":"cart","app_tier":"web","n":"2"}]]}]}`},
		{"Name splunk; Splunk_Token t; Event_Key $msg; Event_Index main; Event_Index_Key $none; Event_Host $TAG; Event_Field n $n; Event_Field l level; Channel c", "Authorization X-Splunk-Request-Channel",
			`/services/collector/event Splunk t c {"time":T,"host":"app.web","index":"main","fields":{"n":2,"l":"warn"},"event":"a \"b\""}` + "\n"},
		{"Name http; URI in?a=1; Json_Date_Key false; Header_Tag X-Tag; Header X-A 1; Header x-a ${WHO} 2; Header Content-Type text/json", "X-Tag X-A Content-Type",
			`/in?a=1 app.web 1, pat 2 text/json [` + strings.TrimSpace(in) + `]`},
		{"Name http; Body_Key $msg; Headers_Key $pod; HTTP_User u", "Name Authorization", `/ cart Basic dTo= a "b"`},
		{"Name cloudwatch_logs; Region eu-west-1; Endpoint URL; Log_Group_Name g; Log_Group_Template /k/$pod['name']; Log_Stream_Prefix p-; Log_Stream_Template $none; Log_Key msg", "X-Amz-Target",
			`/ Logs_20140328.PutLogEvents {"logGroupName":"/k/cart","logStreamName":"p-app.web","logEvents":[{"timestamp":T,"message":"a \"b\""}]}`},
	} {
		s := httpfake.New(t, httpfake.Answer(200, "{}"))
		options := strings.Replace(c.options, "URL", s.URL, 1)
		if address, _ := url.Parse(s.URL); options == c.options {
			options += "; Host 127.0.0.1; Port " + address.Port()
		}
		config := strings.ReplaceAll("[INPUT]; Name stdin; Tag app.web\n[OUTPUT]; Match *; "+options+"\n", "; ", "\n  ")
		output(t, in, "-c", writeFile(t, "f.conf", config), "--api.enabled=false")
		var got []string
		for _, r := range s.Requests() {
			got = append(got, r.RequestURI)
			for _, name := range strings.Fields(c.headers) {
				got = append(got, r.Header.Get(name))
			}
			got = append(got, regexp.MustCompile(`\d{10}[\d.]*`).ReplaceAllString(r.Text, "T"))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.options, got, c.want)
		}
	}
}
