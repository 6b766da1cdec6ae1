package file

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/sluice/sluice/internal/plugins/codec/record"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestRecordContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		dir := t.TempDir()
		return plugintest.Destination{
			Output:   plugintest.Start(t, plugintest.NewLoader(t, RecordSpec(), record.Spec()), fmt.Sprintf(`{"path":%q}`, dir)),
			Received: func() []string { return plugintest.Messages(t, read(t, filepath.Join(dir, "_"))) }, // the events have no tag
		}
	})
}
