// Package awstest keeps tests away from Amazon and from the machine's own credentials.
package awstest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"
)

// Isolate clears the AWS variables and turns off the shared files and the instance's metadata.
// Call it from TestMain.
func Isolate() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name) // fails only for a malformed name, as does Setenv
		}
	}
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

// Issuer stands in for STS, the instance's metadata service, and at /container the container's. It
// points the SDK at the first two, and returns its URL. Each key names how it was got.
func Issuer(t *testing.T, lifetime time.Duration) string {
	const issued = `{"Code": "Success", "AccessKeyId": %q, "SecretAccessKey": "s", "Token": "token", "Expiration": %q}`
	const assumed = `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>%s-by-%s%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
		<SessionToken>token</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		expiry := time.Now().Add(lifetime).UTC().Format(time.RFC3339)
		session := r.Header.Get("X-Aws-Ec2-Metadata-Token") == "session"
		switch {
		case strings.HasPrefix(r.URL.Path, "/sts"):
			fmt.Fprintf(w, assumed, r.FormValue("Action"), r.FormValue("RoleArn"), Signer(r.Header), r.FormValue("WebIdentityToken"), expiry)
		case r.URL.Path == "/container":
			fmt.Fprintf(w, issued, "container-"+r.Header.Get("Authorization"), expiry)
		case r.URL.Path == "/latest/api/token" && r.Method == http.MethodPut:
			w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
			fmt.Fprint(w, "session")
		case session && strings.HasSuffix(r.URL.Path, "/security-credentials/"):
			fmt.Fprint(w, "web")
		case session && strings.HasSuffix(r.URL.Path, "/security-credentials/web"):
			fmt.Fprintf(w, issued, "instance", expiry)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	t.Setenv("AWS_ENDPOINT_URL_STS", s.URL+"/sts")
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", s.URL)
	return s.URL
}

// Signer returns the access key that signed a request.
func Signer(h http.Header) string {
	_, credential, _ := strings.Cut(h.Get("Authorization"), "Credential=")
	key, _, _ := strings.Cut(credential, "/")
	return key
}
