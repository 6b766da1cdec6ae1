package fingerprint

import (
	"crypto/sha1"
	"fmt"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestFingerprint(t *testing.T) {
	one := func(options, in, want string) plugintest.Case {
		return plugintest.One(options, `{"source":"m","target":"m",`+options+`}`, `{"m":`+in+`}`, `{"m":`+want+`}`)
	}
	sum := func(text string) string { return fmt.Sprintf(`"%x"`, sha1.Sum([]byte(text))) }
	plugintest.Filter(t, Spec(),
		one(`"method":"SHA256","key":"pepper"`, `"some text"`, `"bc4d373777c6132159c64e3c8fb2c99a8db0b74019428c08c740d4957f0a7065"`),
		one(`"method":"MURMUR3"`, `[7,"7"]`, `[4157363267,602572328]`),
		one(`"method":"MURMUR3_128","base64encode":true`, `["some text",7]`, `["TpsjjYI7wQhBnpVR77B87Q==","Wza6S714QWYML2Lm1DiVeQ=="]`),
		one(`"method":"IPV4_NETWORK","key":20`, `"198.51.100.77"`, `"198.51.96.0"`),
		one(`"method":"IPV4_NETWORK","key":8`, `"x"`, `"x","tags":["_filterfailure"]`),
		one(`"method":"PUNCTUATION"`, `"a=[1] $é¿"`, `"=[]$¿"`),
		one(`"concatenate_sources":true`, `{"b":[1,null],"a":2.0}`, sum("|m|a|2.0|b|1||")),
		one(`"concatenate_all_fields":true`, `1`, sum("|@timestamp|"+plugintest.Stamp+"|@version|1|m|1|")),
		plugintest.One("ECS", `{"ecs_compatibility":"v8"}`, `{"message":"x"}`, `{"message":"x","event":{"hash":`+sum("x")+`}}`),
	)
	plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"method":"IPV4_NETWORK"}`), plugin.CodeMissingOption, "key")
}
