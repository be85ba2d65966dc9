package main

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/testing/testcert"
	"github.com/allot-scheduler/allot/internal/version"
	"github.com/allot-scheduler/allot/internal/view"
)

// With this variable set, the test binary is the server.
const serverVariable = "ALLOT_TEST_SERVER"

func TestMain(m *testing.M) {
	if os.Getenv(serverVariable) != "" {
		main()
		return
	}
	m.Run()
}

const queues = `partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: web
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
}

func command(t *testing.T, dir string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, append([]string{"--http-addr=127.0.0.1:0", "--grpc-addr=127.0.0.1:0"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), serverVariable+"=1", "ALLOT_TOKEN=from-the-environment")
	return cmd
}

type process struct {
	*exec.Cmd
	t             *testing.T
	log           *bufio.Scanner
	client        *http.Client
	grpcAddr, url string
}

func start(t *testing.T, dir string, args ...string) *process {
	p := &process{Cmd: command(t, dir, args...), t: t, client: &http.Client{}}
	out, err := p.StdoutPipe()
	must(t, err)
	log, err := p.StderrPipe()
	must(t, err)
	must(t, p.Start())
	hung := time.AfterFunc(time.Minute, func() { _ = p.Process.Kill() })
	t.Cleanup(func() { hung.Stop(); _ = p.Wait() })
	p.log = bufio.NewScanner(log)
	lines := bufio.NewScanner(out)
	for _, address := range []*string{&p.grpcAddr, &p.url} {
		if !lines.Scan() {
			p.awaitLog("an address")
		}
		_, *address, _ = strings.Cut(strings.TrimSuffix(lines.Text(), "/"), " ")
	}
	return p
}

func (p *process) awaitLog(text string) {
	p.t.Helper()
	for p.log.Scan() {
		if p.t.Log(p.log.Text()); strings.Contains(p.log.Text(), text) {
			return
		}
	}
	p.t.Fatalf("the server ended without logging %q", text)
}

// expect makes a GET, or with a body a POST.
func (p *process) expect(path, token, body string, status int, text string) {
	p.t.Helper()
	request, err := http.NewRequest(http.MethodGet, p.url+path, strings.NewReader(body))
	must(p.t, err)
	if body != "" {
		request.Method = http.MethodPost
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := p.client.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	must(p.t, err)
	if response.StatusCode != status || !strings.Contains(string(got), text) {
		p.t.Fatalf("%s: got %d %.2000s, want %d with %q", path, response.StatusCode, got, status, text)
	}
}

func (p *process) shows(path, text string) {
	p.t.Helper()
	p.expect(path, "", "", http.StatusOK, text)
}

func (p *process) terminate() {
	p.t.Helper()
	must(p.t, p.Process.Signal(syscall.SIGTERM))
	p.awaitLog("stopping")
	must(p.t, p.Wait())
}

func TestReloads(t *testing.T) {
	t.Parallel()
	const health, metrics = "/ws/v1/scheduler/healthcheck", "/ws/v1/metrics"
	dir := t.TempDir()
	write(t, dir, "queues.yaml", queues)
	p := start(t, dir, "--demo", "--config=queues.yaml", "--log-format=json")
	p.awaitLog(`"msg":"resource manager registered"`)
	p.shows(view.QueuesPath, "root.web")

	write(t, dir, "queues.yaml", "")
	must(t, p.Process.Signal(syscall.SIGHUP))
	p.awaitLog("queue file refused")
	p.shows(view.QueuesPath, "root.web")
	p.shows(health, "queues.yaml: the file is empty")
	p.shows(metrics, "allot_config_last_reload_successful 0")

	write(t, dir, "next.yaml", queues+"          - name: batch\n")
	must(t, os.Rename(filepath.Join(dir, "next.yaml"), filepath.Join(dir, "queues.yaml")))
	p.awaitLog("queue file reloaded")
	p.shows(view.QueuesPath, "root.batch")
	p.shows(health, `"Healthy":true`)
	p.shows(metrics, "allot_config_last_reload_successful 1")

	stream, err := p.client.Get(p.url + "/ws/v1/events/stream") // must not hold the exit up
	must(t, err)
	defer stream.Body.Close()
	p.terminate()
}

func TestStateSurvivesKill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "queues.yaml", queues)
	write(t, dir, "token", "\ufefffrom-the-file\r\n")
	args := []string{"--demo", "--config=queues.yaml", "--state-dir=state"}
	p := start(t, dir, append(args, "--token-file=token")...)
	p.awaitLog("resource manager registered")
	p.expect(view.SuspendPath, "from-the-environment", `{"queue":"root.web"}`, http.StatusUnauthorized, "")
	p.expect(view.SuspendPath, "from-the-file", `{"queue":"root.web"}`, http.StatusNoContent, "")
	refused(t, dir, "is in use by another process", args...)
	must(t, p.Process.Kill())
	_ = p.Wait()

	p = start(t, dir, args...)
	p.awaitLog("resource manager registered")
	p.shows(view.SuspensionsPath, "root.web")
	p.expect(view.ResumePath, "from-the-environment", `{"queue":"root.web"}`, http.StatusNoContent, "")
	p.terminate()

	must(t, os.Truncate(filepath.Join(dir, "state", store.FileName), 9000))
	refused(t, dir, "is damaged", args...)
}

func TestWarnsOfNoStorageBeforeAnyShimComes(t *testing.T) {
	t.Parallel()
	p := start(t, t.TempDir())
	p.awaitLog("the history of usage will not survive")
	p.terminate()
}

func TestTLS(t *testing.T) {
	t.Parallel()
	dir, authority := t.TempDir(), testcert.New(t)
	server := authority.Issue("server")
	key, err := x509.MarshalPKCS8PrivateKey(server.PrivateKey)
	must(t, err)
	for name, block := range map[string]*pem.Block{
		"ca.pem":   {Type: "CERTIFICATE", Bytes: authority.Certificate.Leaf.Raw},
		"cert.pem": {Type: "CERTIFICATE", Bytes: server.Leaf.Raw},
		"key.pem":  {Type: "PRIVATE KEY", Bytes: key},
	} {
		write(t, dir, name, string(pem.EncodeToMemory(block)))
	}
	register := func(p *process, config *tls.Config) error {
		connection, err := grpc.NewClient(p.grpcAddr, grpc.WithTransportCredentials(credentials.NewTLS(config)))
		must(t, err)
		defer connection.Close()
		_, err = si.NewSchedulerClient(connection).RegisterResourceManager(t.Context(), &si.RegisterResourceManagerRequest{RmID: "east"})
		return err
	}
	args := []string{"--tls-cert=cert.pem", "--tls-key=key.pem", "--tls-client-ca=ca.pem"}

	for scheme, args := range map[string][]string{"https:": args, "http:": append(args, "--plain-http")} {
		p := start(t, dir, args...)
		if !strings.HasPrefix(p.url, scheme) || register(p, authority.Client("")) == nil {
			t.Errorf("%s is not %s, or gRPC took a client without a certificate", p.url, scheme)
		}
		must(t, register(p, authority.Client("east")))
		p.client.Transport = &http.Transport{TLSClientConfig: authority.Client("")}
		if _, err := p.client.Get(p.url + view.ProbePath); (err == nil) != (scheme == "http:") {
			t.Errorf("%s without a certificate: %v", scheme, err)
		}
		p.client.Transport = &http.Transport{TLSClientConfig: authority.Client("operator")}
		p.shows("/ws/v1/partitions", `"clusterId":"east"`)
		p.terminate()
	}
}

// YuniKorn's web UI is such a proxy: it passes on the Host that the browser sent.
func TestBehindAProxy(t *testing.T) {
	t.Parallel()
	p := start(t, t.TempDir(), "--allow-host=a.example,ui.example")
	target, err := url.Parse(p.url)
	must(t, err)
	for host, want := range map[string]int{"localhost:9889": http.StatusOK, "ui.example": http.StatusOK, "other.example": http.StatusForbidden} {
		reply := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "http://"+host+"/ws/v1/partitions", nil))
		if reply.Code != want {
			t.Errorf("as %s: got %d %s, want %d", host, reply.Code, reply.Body, want)
		}
	}
	p.terminate()
}

func TestVersion(t *testing.T) {
	t.Parallel()
	out, err := command(t, t.TempDir(), "--version").Output()
	if want := "allot-core version " + version.String() + "\n"; err != nil || string(out) != want {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func refused(t *testing.T, dir, text string, args ...string) {
	t.Helper()
	cmd := command(t, dir, args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !bytes.Contains(out, []byte(text)) {
		t.Errorf("%q: exit code %d with %q, want 1 with %q", args, cmd.ProcessState.ExitCode(), out, text)
	}
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, "empty", "")
	write(t, dir, "bad.yaml", "partitions:\n  - title: default\n")
	for argument, text := range map[string]string{
		"--config=missing":   "missing: no such file",
		"--config=empty":     "empty: the file is empty",
		"--config=bad.yaml":  "bad.yaml: line 2",
		"--token-file=empty": "empty is empty",
		"--token=secret":     "unknown flag",
		"--tls-cert=empty":   "both --tls-cert and --tls-key",
		"--state-dir=empty":  "not a directory",
		"--log-level=loud":   `"loud" is not`,
		"--log-format=xml":   `"xml" is neither`,
		"--allow-host=*":     `allowed host "*"`,
		"--grpc-addr=9090":   "missing port",
	} {
		refused(t, dir, text, argument)
	}
}
