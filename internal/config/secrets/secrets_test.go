package secrets

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func environment(pairs ...string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for i := 0; i < len(pairs); i += 2 {
			if pairs[i] == name {
				return pairs[i+1], true
			}
		}
		return "", false
	}
}

const kept = `s3crét "x"`

func TestAKeystoreWinsOverTheEnvironment(t *testing.T) {
	for file, password := range map[string]string{"own": "", "old": "sesame"} {
		s, err := Open(environment("ES_PWD", "other", "PLAIN", "visible", passwordVariable, password), "testdata/"+file+".keystore", "")
		if err != nil {
			t.Fatal(file, err)
		}
		secret, _ := s.Lookup("ES_PWD")
		plain, _ := s.Lookup("PLAIN")
		if _, found := s.Lookup("NONE"); found || secret != kept || s.Hide(secret+" "+plain) != "<hidden> visible" {
			t.Errorf("%s: %q %q", file, secret, plain)
		}
	}
}

func TestAKeystoreThatDoesNotOpenSaysWhy(t *testing.T) {
	for _, c := range [][3]string{
		{"old.keystore", "", "set LOGSTASH_KEYSTORE_PASS"}, {"old.keystore", "wrong", "is not its password"},
		{"own.keystore", "wröng", "is not its password"}, {"MakeKeystore.java", "", "not a Logstash keystore"},
	} {
		if _, err := Open(environment(passwordVariable, c[1]), "testdata/"+c[0], ""); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestSecretsComeFromFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"named": "\uFEFF first \r\n", "lower": "second\n", "SET": "file"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s, _ := Open(environment("A_FILE", filepath.Join(dir, "named"), "SET", "env", "GONE_FILE", filepath.Join(dir, "gone")), "", dir)
	for name, want := range map[string]string{"A": " first ", "LOWER": "second", "SET": "env", "..": "", "GONE": ""} {
		if got, found := s.Lookup(name); got != want || found != (want != "") {
			t.Errorf("%s is %q", name, got)
		}
	}
	if errs := s.Check("${A} ${UNSET} ${GONE:default} ${GONE}"); len(errs) != 1 || !strings.Contains(errs[0].Error(), "GONE_FILE") {
		t.Error(errs)
	}
}

func TestHidingKeepsJSONAndOtherWords(t *testing.T) {
	s := new(Store)
	for _, secret := range []string{kept, "elastic", "9200", "12345678", "true", "https://u:Pass-1@h"} {
		s.hidden = withSpellings(s.hidden, secret)
	}
	text, _ := json.Marshal(map[string]any{"elastic": []any{kept, fmt.Sprintf("%q", kept), "elasticsearch as elastic", 9200, true, "xPass-1 12345678"}, "n": 12345678})
	const want = `{"elastic":["<hidden>","\"<hidden>\"","elasticsearch as <hidden>",9200,true,"x<hidden> <hidden>"],"n":12345678}`
	if got := s.Hide(string(text)); got != want {
		t.Error(got)
	}
}

func FuzzKeystore(f *testing.F) {
	for _, name := range []string{"own", "old"} {
		file, err := os.ReadFile("testdata/" + name + ".keystore")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if k, err := openKeystore(file, ""); k == nil && err == nil {
			t.Error("neither a keystore nor an error")
		}
	})
}
