//go:build services

package s3

import (
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin/plugintest"
)

const server = "127.0.0.1:18333"

// request is signed apart from the output's own client.
func request(ctx context.Context, method, path, query string) ([]byte, error) {
	u := url.URL{Scheme: "http", Host: server, Path: path, RawQuery: query}
	r, err := http.NewRequestWithContext(ctx, method, u.String(), nil)
	if err != nil {
		return nil, err
	}
	empty := fmt.Sprintf("%x", sha256.Sum256(nil))
	r.Header.Set("X-Amz-Content-Sha256", empty)
	r.Header.Set("Accept-Encoding", "gzip")
	credentials := aws.Credentials{AccessKeyID: "sluice", SecretAccessKey: "sluice-secret"}
	if err := sigv4.NewSigner(func(o *sigv4.SignerOptions) { o.DisableURIPathEscaping = true }).SignHTTP(ctx, credentials, r, empty, "s3", "us-east-1", time.Now()); err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return nil, fmt.Errorf("run scripts/services start s3: %w", err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s %s: %s", method, path, data)
	}
	return data, err
}

func TestSeaweedFS(t *testing.T) {
	name := linktest.Fresh()
	if _, err := request(t.Context(), http.MethodPut, "/"+name, ""); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = request(context.Background(), http.MethodDelete, "/"+name, "") })
	options := func(address string) string {
		return fmt.Sprintf(`"bucket": %q, "endpoint": "http://%s"`, name, address)
	}
	for _, encoding := range []string{"none", "gzip"} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			folder, proxy := linktest.Fresh(), linktest.Proxy(t, server)
			in, o := start(t, store.OS{}, options(proxy.Address)+fmt.Sprintf(`, "prefix": "%s/a ż?#", "codec": "json_lines", "retry_delay": 0,
				"encoding": %q, "spool_max_bytes": 100000`, folder, encoding))
			return plugintest.Destination{
				Output: in,
				Received: func() (messages []string) {
					flush(t, o)
					var listing struct {
						Keys []string `xml:"Contents>Key"`
					}
					text, err := request(t.Context(), http.MethodGet, "/"+name, "prefix="+folder)
					if err := errors.Join(err, xml.Unmarshal(text, &listing)); err != nil {
						t.Fatal(err)
					}
					for _, key := range listing.Keys {
						data, err := request(t.Context(), http.MethodGet, "/"+name+"/"+key, "")
						if err != nil || !strings.HasPrefix(key, folder+"/a ż?#/ls.s3.") {
							t.Fatal(key, err)
						}
						messages = append(messages, plugintest.Messages(t, unpacked(t, key, data))...)
					}
					return messages
				},
				Break: func() func() {
					flush(t, o)
					mend := proxy.Break()
					if err := o.spool.add(t.Context(), "filler/", pack(make([]byte, o.SpoolMaxBytes), false)); err != nil {
						t.Fatal(err)
					}
					return func() {
						mend()
						flush(t, o)
					}
				},
			}
		})
	}
	wrong := plugintest.Start(t, loader(t, store.OS{}), "{"+options(server)+`, "access_key_id": "sluice", "secret_access_key": "wrong"}`)
	linktest.WantRetry(t, wrong, "SignatureDoesNotMatch")
}
