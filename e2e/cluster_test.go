//go:build unix && services

package e2e

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The API server of scripts/services.d/kubernetes.sh.
const (
	kubernetesPort  = "16443"
	kubernetesURL   = "https://127.0.0.1:" + kubernetesPort
	kubernetesAdmin = "sluice-secret"
)

// cluster is a namespace of the test's own in the API server. Its node has the same name.
type cluster struct {
	t                      *testing.T
	namespace, authorities string
	client                 *http.Client
}

// newCluster makes a namespace that enforces a level of Pod Security.
func newCluster(t *testing.T, level string) *cluster {
	c := &cluster{t: t, namespace: fmt.Sprint("test-", time.Now().UnixNano())}
	c.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	answer, err := c.client.Get(kubernetesURL + "/readyz")
	if err != nil {
		t.Fatalf("%v; run scripts/services start kubernetes", err)
	}
	answer.Body.Close()
	chain := answer.TLS.PeerCertificates // it ends with the server's own authority
	c.authorities = writeFile(t, "ca.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: chain[len(chain)-1].Raw})))
	c.must("POST", "/api/v1/namespaces",
		fmt.Sprintf(`{"metadata":{"name":%q,"labels":{"team":"blue","pod-security.kubernetes.io/enforce":%q}}}`, c.namespace, level), nil)
	return c
}

// call makes a request. NS in the path stands for the namespace.
func (c *cluster) call(token, method, path, body string) (int, []byte) {
	c.t.Helper()
	request, _ := http.NewRequest(method, kubernetesURL+strings.Replace(path, "NS", "namespaces/"+c.namespace, 1), strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	answer, err := c.client.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer answer.Body.Close()
	data, _ := io.ReadAll(answer.Body)
	return answer.StatusCode, data
}

// must makes a request as the administrator, and decodes the answer unless into is nil.
func (c *cluster) must(method, path, body string, into any) {
	c.t.Helper()
	status, data := c.call(kubernetesAdmin, method, path, body)
	if status/100 != 2 || into != nil && json.Unmarshal(data, into) != nil {
		c.t.Fatalf("%s %s: %d %s", method, path, status, data)
	}
}

func (c *cluster) helm(args ...string) (string, error) {
	cache, _ := os.UserCacheDir()
	tools := cmp.Or(os.Getenv("SLUICE_TOOLS"), filepath.Join(cache, "sluice-services"))
	cmd := exec.Command(filepath.Join(tools, "kubernetes-helm/bin/helm"), append(args, "--namespace", c.namespace,
		"--kube-apiserver", kubernetesURL, "--kube-token", kubernetesAdmin, "--kube-ca-file", c.authorities)...)
	cmd.Env = []string{"HOME=" + c.t.TempDir()} // so that it knows no other cluster
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// install installs the chart, and returns a folder with its settings and its pipeline, in which
// each old text is replaced by the new one that follows it.
func (c *cluster) install(release string, values map[string]any, oldNew ...string) (settings string) {
	c.t.Helper()
	values["image"] = "sluice:test"
	text, _ := json.Marshal(values)
	if out, err := c.helm("install", release, "../packaging/chart", "-f", writeFile(c.t, "values.json", string(text))); err != nil {
		c.t.Fatalf("%v\n%s", err, out)
	}
	var configMap struct{ Data map[string]string }
	c.must("GET", "/api/v1/NS/configmaps/"+release, "", &configMap)
	settings = c.t.TempDir()
	moved := strings.NewReplacer(append(oldNew, "/usr/share/logstash/config", settings)...)
	for name, text := range configMap.Data {
		putFile(c.t, filepath.Join(settings, name), moved.Replace(text))
	}
	return settings
}

// admits fails the test unless the namespace would take a pod of the workload at a path.
func (c *cluster) admits(path string, moreVolumes ...any) {
	c.t.Helper()
	var workload struct {
		Spec struct{ Template struct{ Spec map[string]any } }
	}
	c.must("GET", path, "", &workload)
	spec := workload.Spec.Template.Spec
	spec["volumes"] = append(spec["volumes"].([]any), moreVolumes...)
	pod, _ := json.Marshal(map[string]any{"metadata": map[string]string{"name": "trial"}, "spec": spec})
	c.must("POST", "/api/v1/NS/pods?dryRun=All", string(pod), nil)
}

func (c *cluster) token(account string) string {
	var answer struct{ Status struct{ Token string } }
	c.must("POST", "/api/v1/NS/serviceaccounts/"+account+"/token", `{"spec":{}}`, &answer)
	return answer.Status.Token
}

// createPod returns the uid of a new pod on the node, whose label run is as given.
func (c *cluster) createPod(name, run string) string {
	var pod struct{ Metadata struct{ UID string } }
	c.must("POST", "/api/v1/NS/pods", fmt.Sprintf(`{"metadata":{"name":%q,"labels":{"run":%q}},
		"spec":{"nodeName":%q,"containers":[{"name":"app","image":"app:1"}]}}`, name, run, c.namespace), &pod)
	return pod.Metadata.UID
}

// reportContainer does for a pod what its kubelet would.
func (c *cluster) reportContainer(pod, id string) {
	c.must("PATCH", "/api/v1/NS/pods/"+pod+"/status", fmt.Sprintf(
		`{"status":{"containerStatuses":[{"name":"app","image":"app:1","containerID":"containerd://%s","state":{"running":{}}}]}}`, id), nil)
}

func (c *cluster) deletePod(name string) {
	c.must("DELETE", "/api/v1/NS/pods/"+name+"?gracePeriodSeconds=0", "", nil)
}
