//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestThePageShowsNoMountedSecret(t *testing.T) {
	t.Parallel()
	const secret = "mounted-Secret-1"
	folder := strings.TrimSuffix(writeFile(t, "token", secret+"\n"), "token")
	s := startSite(t, "run", "--path.secrets", folder, "-e",
		`input { stdin {} } filter { mutate { add_field => { "[@metadata][t]" => "is ${TOKEN}" } } } output { stdout {} }`)
	if _, traced := s.call("trace", `{"lines":["a"]}`); strings.Contains(traced, secret) || !strings.Contains(traced, "is <hidden>") {
		t.Error(traced)
	}
}
