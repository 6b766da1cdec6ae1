//go:build services

package kafkaclient

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

func TestRealLogins(t *testing.T) {
	host, port, _ := net.SplitHostPort(kafkatest.Real(t, 1, nil).Address)
	base, _ := strconv.Atoi(port)
	try := func(name string, m sasl.Mechanism, want string) {
		client, err := kgo.NewClient(kgo.SeedBrokers(fmt.Sprintf("%s:%d", host, base+2)), kgo.SASL(m))
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		if got := fmt.Sprint(client.Ping(t.Context())); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	const success = "<nil>"

	issuer, _ := newIssuerServer(t)
	try("a token", mechanism(t, oauthOptions, issuer.URL, "secret"), success)
	try("an expired token", mechanism(t, oauthOptions, "file:"+save(t, unsigned(-time.Hour)), "unused"), "invalid_token")

	conf := save(t, fmt.Sprintf("[libdefaults]\n default_realm = SLUICE.TEST\n dns_lookup_kdc = false\n[realms]\n SLUICE.TEST = {\n kdc = %s:%d\n }\n", host, base+3))
	kerberos := func(module string) sasl.Mechanism {
		jaas := save(t, "KafkaClient { com.sun.security.auth.module.Krb5LoginModule required "+module+"; };")
		return mechanism(t, `"sasl_kerberos_service_name": "kafka", "kerberos_config": %q, "jaas_path": %q`, conf, jaas)
	}
	withKeytab := func(password string) sasl.Mechanism {
		keys := keytab.New()
		if err := keys.AddEntry("sluice", "SLUICE.TEST", password, time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96); err != nil {
			t.Fatal(err)
		}
		data, _ := keys.Marshal()
		return kerberos(fmt.Sprintf(`useKeyTab=true storeKey=true keyTab=%q principal="sluice@SLUICE.TEST"`, save(t, string(data))))
	}
	try("a keytab", withKeytab("sluice-secret"), success)
	try("a wrong keytab", withKeytab("wrong"), "logging in by Kerberos")

	cache := filepath.Join(t.TempDir(), "cache")
	kinit := exec.Command("kinit", "-c", cache, "sluice")
	kinit.Env = append(os.Environ(), "KRB5_CONFIG="+conf)
	kinit.Stdin = strings.NewReader("sluice-secret\n")
	if out, err := kinit.CombinedOutput(); err != nil {
		t.Fatalf("kinit: %v: %s", err, out)
	}
	try("a ticket cache", kerberos(fmt.Sprintf("useTicketCache=true ticketCache=%q", cache)), success)
}
