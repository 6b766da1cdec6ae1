package http

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestARecordMayHoldControlCharacters(t *testing.T) {
	post := httptest.NewRequest(http.MethodPost, "/", nil)
	for body, want := range map[string]string{"[\t{\"a\":\"x\ty\"}]": "[\t" + `{"a":"x\u0009y"}]`, "{\"a\":\"x\ty}": ""} {
		if got, refusal := jsonOf(post, "application/json", body); got != want || (refusal != nil) != (want == "") {
			t.Errorf("%q gives %q and %v, want %q", body, got, refusal, want)
		}
	}
}
