//go:build services

package s3

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

const oddKey = "logs/a%20b%2Bc%3D%25%C5%BC.gz" // escaped for a path

func TestSeaweedFS(t *testing.T) {
	t.Parallel()
	name := linktest.Fresh()
	bucket := awstest.SeaweedFS + "/" + name
	awstest.Call(t, "s3", http.MethodPut, bucket, "")
	awstest.Call(t, "s3", http.MethodPut, bucket+"/"+oddKey, packed(`{"Records":[{"message":"one"},{"message":"two"}]}`))
	r := run(t, loader(t), awstest.SeaweedFS, fmt.Sprintf(`"bucket": %q, "prefix": "logs/", "codec": "cloudtrail", "interval": 0.1,
		"delete": true, "backup_to_bucket": "%[1]s-done", "backup_add_prefix": "old/"`, name))
	events := r.next("one", "two")
	if key := text(events[0], "[@metadata][s3][key]"); key != "logs/a b+c=%ż.gz" {
		t.Errorf("the key is %q", key)
	}
	plugintest.Ack(events, nil)
	r.end()
	if left := awstest.Call(t, "s3", http.MethodGet, bucket+"?list-type=2", ""); strings.Contains(left, "<Key>") {
		t.Errorf("not deleted (%v): %s", r.Plugin.(*input).Trouble(), left)
	}
	if awstest.Call(t, "s3", http.MethodGet, bucket+"-done/old/"+oddKey, "") == "" {
		t.Error("the backup is empty")
	}
}

func TestSeaweedFSPages(t *testing.T) {
	t.Parallel()
	name := linktest.Fresh()
	awstest.Call(t, "s3", http.MethodPut, awstest.SeaweedFS+"/"+name, "")
	for i := range 1010 {
		awstest.Call(t, "s3", http.MethodPut, fmt.Sprintf("%s/%s/%d", awstest.SeaweedFS, name, i), fmt.Sprint(i))
	}
	messages := map[string]bool{}
	events := plugintest.RunInput(t, loader(t), fmt.Sprintf(`{"bucket": %q, "watch_for_new_files": false, "threads": 4, "endpoint": %q, %s}`,
		name, awstest.SeaweedFS, awstest.Keys))
	for _, e := range events {
		messages[text(e, "message")] = true
	}
	if len(events) != 1010 || len(messages) != 1010 {
		t.Errorf("%d events, with %d messages", len(events), len(messages))
	}
}

func TestMotoNotifications(t *testing.T) {
	t.Parallel()
	const account = ":us-east-1:123456789012:"
	sns := func(fields url.Values) {
		awstest.Call(t, "sns", http.MethodPost, awstest.Moto(), fields.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	}
	bridge := func(action, request string) {
		awstest.Call(t, "events", http.MethodPost, awstest.Moto(), request, "X-Amz-Target", "AWSEvents."+action, "Content-Type", "application/x-amz-json-1.1")
	}
	const onCreation = "<Event>s3:ObjectCreated:*</Event>"
	for way, connect := range map[string]func(name, queue string) string{
		"direct": func(_, queue string) string {
			return "<QueueConfiguration><Queue>" + queue + "</Queue>" + onCreation + "</QueueConfiguration>"
		},
		"SNS": func(name, queue string) string {
			topic := "arn:aws:sns" + account + name
			sns(url.Values{"Action": {"CreateTopic"}, "Name": {name}})
			sns(url.Values{"Action": {"Subscribe"}, "TopicArn": {topic}, "Protocol": {"sqs"}, "Endpoint": {queue}})
			return "<TopicConfiguration><Topic>" + topic + "</Topic>" + onCreation + "</TopicConfiguration>"
		},
		"EventBridge": func(name, queue string) string {
			bridge("PutRule", fmt.Sprintf(`{"Name": %q, "EventPattern": "{\"source\": [\"aws.s3\"]}"}`, name))
			bridge("PutTargets", fmt.Sprintf(`{"Rule": %q, "Targets": [{"Id": "1", "Arn": %q}]}`, name, queue))
			return "<EventBridgeConfiguration></EventBridgeConfiguration>"
		},
	} {
		name := linktest.Fresh()
		queue, bucket := awstest.MotoQueue(t, name), awstest.Moto()+"/"+name
		awstest.Call(t, "s3", http.MethodPut, bucket, "")
		awstest.Call(t, "s3", http.MethodPut, bucket+"?notification", "<NotificationConfiguration>"+connect(name, "arn:aws:sqs"+account+name)+"</NotificationConfiguration>")
		awstest.Call(t, "s3", http.MethodPut, bucket+"/"+oddKey, packed(way+"\n"), "Content-Type", "application/gzip")
		r := run(t, loader(t), awstest.Moto(), fmt.Sprintf(`"queue": %q, "polling_frequency": 1`, name))
		plugintest.Ack(r.next(way), nil)
		linktest.Eventually(t, "an empty queue", func() bool { return awstest.Depth(t, queue) == "0+0" })
		r.end()
	}
}
