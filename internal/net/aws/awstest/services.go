package awstest

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// SeaweedFS is the URL of the service s3 of scripts/services.
const SeaweedFS = "http://127.0.0.1:18333"

// Moto returns the URL of the service moto of scripts/services.
func Moto() string { return "http://127.0.0.1:" + cmp.Or(os.Getenv("SLUICE_MOTO_PORT"), "15000") }

// Call makes a signed request apart from any plugin's client, and returns the body of its success.
// header has names and values in turn.
func Call(t testing.TB, service, method, url, body string, header ...string) string {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(body)))
	r.Header.Set("X-Amz-Content-Sha256", sum)
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	keys := aws.Credentials{AccessKeyID: "sluice", SecretAccessKey: "sluice-secret"}
	if err := signer.SignHTTP(t.Context(), keys, r, sum, service, "us-east-1", time.Now()); err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatalf("run scripts/services start s3 moto: %v", err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s %s %v", method, url, response.Status, reply, err)
	}
	return string(reply)
}

// SQS calls an action of moto's SQS with JSON.
func SQS(t testing.TB, action, request string) string {
	t.Helper()
	return Call(t, "sqs", http.MethodPost, Moto(), request, "X-Amz-Target", "AmazonSQS."+action, "Content-Type", "application/x-amz-json-1.0")
}

// MotoQueue creates a queue, and returns its URL.
func MotoQueue(t testing.TB, name string) string {
	t.Helper()
	attributes := `{}`
	if strings.HasSuffix(name, ".fifo") {
		attributes = `{"FifoQueue": "true"}`
	}
	var created struct{ QueueURL string }
	if err := json.Unmarshal([]byte(SQS(t, "CreateQueue", fmt.Sprintf(`{"QueueName": %q, "Attributes": %s}`, name, attributes))), &created); err != nil {
		t.Fatal(err)
	}
	return created.QueueURL
}

// Depth returns the numbers of a queue's visible and hidden messages, as "2+1".
func Depth(t testing.TB, url string) string {
	t.Helper()
	var got struct{ Attributes map[string]any }
	if err := json.Unmarshal([]byte(SQS(t, "GetQueueAttributes", fmt.Sprintf(`{"QueueUrl": %q, "AttributeNames": ["All"]}`, url))), &got); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%v+%v", got.Attributes["ApproximateNumberOfMessages"], got.Attributes["ApproximateNumberOfMessagesNotVisible"])
}
