//go:build services && unix

package e2e

import (
	"path/filepath"
	"testing"
)

func TestThePageShowsWhyAPipelineIsBroken(t *testing.T) {
	listing := writeFile(t, "pipelines.yml", `
- {pipeline.id: bad, config.string: 'input { stdin { } } filter { grock { } }'}
- {pipeline.id: good, config.string: 'input { stdin { } } output { null { } }'}`)
	p := startSite(t, "run", "--path.settings", filepath.Dir(listing)).open(startBrowser(t), "")
	p.see(".notice.bad", `no filter named "grock"`)
}
