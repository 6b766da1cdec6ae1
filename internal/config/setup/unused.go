package setup

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// IgnoredPipelinesFile warns if pipelines.yml lists pipelines, and another config is named in its place.
func (p *Process) IgnoredPipelinesFile() (problems plugin.Problems) {
	if p.Settings.PathSettings == "" || p.UsesPipelinesFile() {
		return nil
	}
	var read Report
	root, _ := read.readYAML(&p.Settings, "pipelines.yml")
	if root.Kind == graph.Null && read.Problems.Errors() == 0 {
		return nil
	}
	cause, flag := graph.Find(p.entries, textKey), "-e"
	if cause == nil {
		cause, flag = p.Settings.Written("path.config"), "-f"
	}
	named := flag
	if cause.Pos.File != "" {
		named = cause.Key
	}
	problems.Warnf(plugin.CodeIgnored, cause.Pos, "%s is ignored, since %s names the config", read.Sources[0].Name, named).
		Hintf("remove %s to run the pipelines that it lists", named)
	return problems
}

// UnusedVariables warns of the variables of environ that are settings in a container image and
// have no effect here, since neither the settings nor the sources mention them.
func (p *Process) UnusedVariables(environ []string, sources []config.Source) (problems plugin.Problems) {
	if settings.ReadsEnvironment(p.vars) {
		return nil
	}
	for _, e := range settings.InEnvironment(environ) {
		name := strings.TrimPrefix(e.Pos.File, "$")
		mentions := func(text string) bool {
			return strings.Contains(text, "${"+name+"}") || strings.Contains(text, "${"+name+":")
		}
		if slices.ContainsFunc(sources, func(s config.Source) bool { return mentions(s.Text) }) ||
			slices.ContainsFunc(p.entries, func(e graph.Entry) bool { return mentions(e.Value.Text) }) {
			continue
		}
		problems.Warnf(plugin.CodeIgnored, plugin.Pos{}, "the variable %s is set, but only in the container image does it set %s", name, e.Key).
			Hintf("write %s: ${%s} in logstash.yml, or set %s=true", e.Key, name, settings.EnvironmentSwitch)
	}
	return problems
}
