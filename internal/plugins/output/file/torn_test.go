package file

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/plugins/codec/line"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestHalfALineFromAKilledWriteIsMovedAside(t *testing.T) {
	for _, whole := range []string{"", "first\n", strings.Repeat("x", pageBytes-1) + "\n"} {
		path, half := filepath.Join(t.TempDir(), "out"), strings.Repeat("h", 3*pageBytes-len(whole))
		must(t, os.WriteFile(path, []byte(whole+half), 0o600))
		out := plugintest.Start(t, plugintest.NewLoader(t, Spec(), line.Spec()), fmt.Sprintf(`{"path":%q,"codec":{"line":{"format":"next"}}}`, path))
		plugintest.Deliver(t, out, `{}`)
		wantFile(t, path, whole+"next\n")
		aside, _ := filepath.Glob(path + ".torn-*")
		wantFile(t, strings.Join(aside, " "), half)
	}
}
