package s3

import (
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/net/aws/awstest"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/store/storetest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestCredentials(t *testing.T) {
	mock := awstest.Issuer(t, time.Hour)
	file := func(text string) string {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	shared := file("[default]\naws_access_key_id = shared\naws_secret_access_key = s\n")
	config := file("# roles\n[profile p]\nrole_arn = r\nsource_profile = default\n")
	for want, c := range map[string]struct {
		options string
		env     []string
	}{
		"sluice":      {keys, []string{"AWS_ACCESS_KEY_ID", "env", "AWS_SECRET_ACCESS_KEY", "s"}},
		"yaml":        {fmt.Sprintf(`, "aws_credentials_file": %q`, file(":access_key_id: yaml\n:secret_access_key: s\n")), nil},
		"env":         {"", []string{"AWS_ACCESS_KEY_ID", "env", "AWS_SECRET_ACCESS_KEY", "s", "AWS_SHARED_CREDENTIALS_FILE", shared}},
		"shared":      {"", []string{"AWS_SHARED_CREDENTIALS_FILE", shared}},
		"r-by-shared": {"", []string{"AWS_SHARED_CREDENTIALS_FILE", shared, "AWS_CONFIG_FILE", config, "AWS_PROFILE", "p"}},
		"r-by-sluice": {keys + `, "role_arn": "r"`, nil},
		"r-by-jwt":    {"", []string{"AWS_ROLE_ARN", "r", "AWS_WEB_IDENTITY_TOKEN_FILE", file("jwt\n")}},
		"container-t": {"", []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI", mock + "/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN", "t"}},
		"r-by-own":    {fmt.Sprintf(`, "role_arn": "r", "web_identity_token_file": %q`, file("own\n")), nil},
		"q-by-shared": {`, "role_arn": "q"`, []string{"AWS_SHARED_CREDENTIALS_FILE", shared, "AWS_CA_BUNDLE", tlstest.NewCA(t).File}},
		"named":       {`, "additional_settings": {"profile": "n"}`, []string{"AWS_ACCESS_KEY_ID", "env", "AWS_SECRET_ACCESS_KEY", "s", "AWS_SHARED_CREDENTIALS_FILE", file("[n]\naws_access_key_id=named\naws_secret_access_key=s")}},
		"instance":    {"", []string{"AWS_EC2_METADATA_DISABLED", ""}},
	} {
		t.Run(want, func(t *testing.T) {
			for pair := range slices.Chunk(c.env, 2) {
				t.Setenv(pair[0], pair[1])
			}
			b := newBucket(t)
			deliver(t, plugintest.Start(t, loader(t, storetest.New()), "{"+b.options+c.options+"}"), "m")
			temporary := strings.Contains(want, "-") || want == "instance"
			if got := awstest.Signer(b.header); got != want || temporary != (b.header.Get("X-Amz-Security-Token") == "token") {
				t.Errorf("signed by %q with %v", got, b.header)
			}
		})
	}
	linktest.WantRetry(t, plugintest.Start(t, loader(t, storetest.New()), "{"+newBucket(t).options+"}"), "no credentials")
}

func TestAProxyCarriesAllButTheMetadataRequests(t *testing.T) {
	mock := awstest.Issuer(t, time.Hour)
	var mu sync.Mutex
	var paths []string
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, strings.Split(r.In.URL.Path, "/")[1])
	}})
	defer proxy.Close()
	for _, source := range [][2]string{{"AWS_EC2_METADATA_DISABLED", ""}, {"AWS_CONTAINER_CREDENTIALS_FULL_URI", mock + "/container"}} {
		t.Setenv(source[0], source[1])
		options := newBucket(t).options + fmt.Sprintf(`, "role_arn": "r", "proxy_uri": %q`, proxy.URL)
		deliver(t, plugintest.Start(t, loader(t, storetest.New()), "{"+options+"}"), "m")
	}
	mu.Lock()
	defer mu.Unlock()
	if got := strings.Join(paths, " "); got != "sts b b sts b b" {
		t.Errorf("the proxy saw %s", got)
	}
}
