package fluentbit

import (
	"testing"

	"github.com/sluice/sluice/internal/graph"
)

func TestKubernetesOptionsAreTranslated(t *testing.T) {
	for _, c := range []struct{ written, option, want string }{
		{"Labels On", "source_prefix", "kube.var.log.containers."},
		{"Labels On", "ssl_verification_mode", "certificate"},
		{"tls.verify Off", "ssl_verification_mode", "none"},
		{"Use_Journal On", "pattern", dockerName},
		{"Use_Kubelet On; Kubelet_Host ::1", "kubelet_url", "https://[::1]:10250"},
		{"Use_Tag_For_Meta On", "pod", "source"},
		{"Kube_Meta_Cache_TTL 60s", "refresh_interval", "60s"},
	} {
		g, problems := parseText(classic("[INPUT]; Name stdin; [FILTER]; Name kubernetes; Match *; " + c.written + "; [OUTPUT]; Name null; Match *"))
		got := ""
		for _, v := range g.Vertices {
			if e := graph.Find(v.Options, c.option); e != nil {
				got = e.Value.Text
			}
		}
		if len(problems) > 0 || got != c.want {
			t.Errorf("%s gives %s %q, %v", c.written, c.option, got, problems)
		}
	}
}
