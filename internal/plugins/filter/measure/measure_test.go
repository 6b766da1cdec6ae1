package measure

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func counted(t *testing.T, options string, objects ...string) string {
	in := plugintest.Start(t, plugintest.NewLoader(t, Spec()), options)
	plugintest.WantEvents(t, plugintest.NewWorker(t, in).Run(plugintest.Events(t, objects...)), objects...)
	m := in.Plugin.(*filter).metric()
	var lines []string
	for _, s := range m.Samples {
		lines = append(lines, fmt.Sprint(m.Name, s.Suffix, s.Labels, s.Value))
	}
	return strings.Join(lines, "; ")
}

func TestLabelsAreBoundedAndTotalsStayRight(t *testing.T) {
	got := counted(t, `{"name":"hits","labels":{"code":"c"},"max_series":2}`, `{"c":200}`, `{}`, `{"c":"200"}`, `{"c":404}`, `{"c":500}`)
	if want := "hits_total[code 200] 2; hits_total[code ] 1; hits_total[overflow true] 2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAHistogramTakesOnlyNumbers(t *testing.T) {
	got := counted(t, `{"name":"took","kind":"histogram","value":"v","buckets":[1,2.5]}`, `{"v":1}`, `{"v":"2"}`, `{"v":9.5}`, `{"v":"NaN"}`, `{"v":"-"}`, `{}`)
	if want := "took_bucket[le 1] 1; took_bucket[le 2.5] 2; took_bucket[le +Inf] 3; took_sum[] 12.5; took_count[] 3"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		`{"name":"a-b"}`: "cannot be named", `{"name":"sluice_status"}`: "cannot be named", `{"name":"a","labels":{"le":"x"}}`: "cannot be named",
		`{"name":"a","kind":"histogram"}`: "needs the option value", `{"name":"a","kind":"histogram","value":"v","buckets":[2,2]}`: "above the one before",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options), plugin.CodeInvalidOption, want)
	}
}
