package elastic

import (
	"encoding/base64"
	"testing"
)

func TestCloudHost(t *testing.T) {
	for decoded, want := range map[string]string{
		"cloud.example$es$kb":           "es.cloud.example:443",
		"cloud.example:9243$es$kb$more": "es.cloud.example:9243",
		"cloud.example:9243$es:1$":      "es.cloud.example:1",
		"cloud.example$es":              "",
		"cloud.example$undefined$kb":    "",
	} {
		for _, label := range []string{"", "my:label:"} {
			if got, err := cloudHost(label + base64.StdEncoding.EncodeToString([]byte(decoded))); got != want || (err != nil) != (want == "") {
				t.Errorf("%s%s: %q, %v", label, decoded, got, err)
			}
		}
	}
}
