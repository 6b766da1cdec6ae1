package s3

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/internal/store/storetest"
	"github.com/sluice/sluice/plugin/plugintest"
)

// issuer stands in for STS and the metadata services. Each key names how it was got.
func issuer(w http.ResponseWriter, r *http.Request) {
	const issued = `{"AccessKeyId": %q, "SecretAccessKey": "s", "Token": "token", "Expiration": "2100-01-01T00:00:00Z"}`
	switch session := r.Header.Get("X-Aws-Ec2-Metadata-Token") == "session"; {
	case r.URL.Path == "/sts":
		fmt.Fprintf(w, `<R><%[1]sResult><Credentials><AccessKeyId>%s-by-%s%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>token</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></%[1]sResult><ResponseMetadata/></R>`,
			r.FormValue("Action"), r.FormValue("RoleArn"), signer(r.Header), r.FormValue("WebIdentityToken"))
	case r.URL.Path == "/container":
		fmt.Fprintf(w, issued, "container-"+r.Header.Get("Authorization"))
	case r.URL.Path == "/latest/api/token" && r.Method == http.MethodPut:
		fmt.Fprint(w, "session")
	case session && strings.HasSuffix(r.URL.Path, "/security-credentials/"):
		fmt.Fprint(w, "web")
	case session && strings.HasSuffix(r.URL.Path, "/security-credentials/web"):
		fmt.Fprintf(w, issued, "instance")
	default:
		http.NotFound(w, r)
	}
}

func signer(h http.Header) string {
	_, credential, _ := strings.Cut(h.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	return key
}

func TestCredentials(t *testing.T) {
	mock := httptest.NewServer(http.HandlerFunc(issuer))
	defer mock.Close()
	t.Setenv("AWS_ENDPOINT_URL_STS", mock.URL+"/sts")
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", mock.URL)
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
		"container-t": {"", []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI", mock.URL + "/container", "AWS_CONTAINER_AUTHORIZATION_TOKEN", "t"}},
		"instance":    {"", []string{"AWS_EC2_METADATA_DISABLED", ""}},
	} {
		t.Run(want, func(t *testing.T) {
			for pair := range slices.Chunk(c.env, 2) {
				t.Setenv(pair[0], pair[1])
			}
			b := newBucket(t)
			deliver(t, plugintest.Start(t, loader(t, storetest.New()), "{"+b.options+c.options+"}"), "m")
			temporary := strings.Contains(want, "-") || want == "instance"
			if got := signer(b.header); got != want || temporary != (b.header.Get("X-Amz-Security-Token") == "token") {
				t.Errorf("signed by %q with %v", got, b.header)
			}
		})
	}
	linktest.WantRetry(t, plugintest.Start(t, loader(t, storetest.New()), "{"+newBucket(t).options+"}"), "no credentials")
}

func FuzzProfiles(f *testing.F) {
	f.Add("[profile a]\nrole_arn=r\nsource_profile=b\n[b]\nrole_arn=r\nsource_profile=a\n")
	f.Fuzz(func(t *testing.T, text string) {
		all := profiles{}
		all.parse(text)
		for name := range all {
			if get, err := all.source(name, nil, 0); (get == nil) == (err == nil) { // get is never called
				t.Fatalf("%q: %v", name, err)
			}
		}
	})
}
