// Package testbed runs a real Kubernetes control plane on loopback, with a stand-in for
// the kubelets. It needs Linux, and etcd, kubectl and the kube-* servers on PATH.
package testbed

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	authv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Namespace and Account are those of the manifests.
const (
	Namespace = "yunikorn"
	Account   = "allot-scheduler"
)

// serviceRange is on loopback, so that a stand-in for kube-proxy can listen on a Service's address.
const serviceRange = "127.1.0.0/24"

// criticalPodsNeedQuota is as strict about the system priority classes as GKE.
const criticalPodsNeedQuota = `
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - resource: pods
          matchScopes:
            - {scopeName: PriorityClass, operator: In, values: [system-cluster-critical, system-node-critical]}
`

// Cluster is etcd and kube-apiserver.
type Cluster struct {
	// Client and the file Admin have every right.
	Client kubernetes.Interface
	Admin  string
	// Dynamic is Client for custom resources.
	Dynamic dynamic.Interface

	dir, server string
}

// Start returns once the API server is ready. A failed test leaves every log behind.
func Start(t testing.TB) *Cluster {
	t.Helper()
	dir, err := os.MkdirTemp("", "allot-k8s-")
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("logs are in %s", dir)
			Must(t, os.RemoveAll(filepath.Join(dir, "etcd")))
		} else {
			Must(t, os.RemoveAll(dir))
		}
	})
	addr := FreeAddr()
	c := &Cluster{dir: dir, server: "https://" + addr}

	etcd, peer := "http://"+FreeAddr(), "http://"+FreeAddr()
	c.Run(t, "etcd", nil, "etcd", "--data-dir="+filepath.Join(dir, "etcd"),
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(t, err)
	keyFile := c.WriteFile(t, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	token := rand.Text()
	_, port, _ := net.SplitHostPort(addr)
	c.Run(t, "kube-apiserver", nil, "kube-apiserver", "--etcd-servers="+etcd,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+port,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range="+serviceRange, "--cert-dir="+dir,
		"--service-account-issuer="+c.server, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--token-auth-file="+c.WriteFile(t, "tokens.csv", token+",admin,admin,system:masters\n"),
		"--authorization-mode=RBAC", "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--admission-control-config-file="+c.WriteFile(t, "admission.yaml", criticalPodsNeedQuota),
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")

	c.Admin, err = c.kubeconfig(token)
	Must(t, err)
	Eventually(t, func() error {
		config, err := clientcmd.BuildConfigFromFlags("", c.Admin) // fails until the certificate is written
		if err != nil {
			return err
		}
		config.QPS = -1
		if c.Dynamic, err = dynamic.NewForConfig(config); err != nil {
			return err
		}
		config.ContentType = runtime.ContentTypeProtobuf
		if c.Client, err = kubernetes.NewForConfig(config); err != nil {
			return err
		}
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	})
	return c
}

// Install applies the manifests and scales their Deployment to zero.
func (c *Cluster) Install(t testing.TB) {
	t.Helper()
	c.Kubectl(t, "apply", "--kustomize", "../deploy")
	c.Kubectl(t, "scale", "--replicas=0", "deployment/allot-scheduler")
}

// StartControllers runs kube-controller-manager with the named controllers, such as "job".
// Several may run at once, each with controllers of its own.
func (c *Cluster) StartControllers(t testing.TB, names ...string) {
	t.Helper()
	c.Run(t, "kube-controller-manager", nil, "kube-controller-manager", "--kubeconfig="+c.Admin,
		"--leader-elect=false", "--secure-port=0", "--use-service-account-credentials",
		"--kube-api-qps=200", "--kube-api-burst=200", "--controllers="+strings.Join(names, ","))
}

// StartDefaultScheduler runs kube-scheduler, which places the scheduler's own pods.
func (c *Cluster) StartDefaultScheduler(t testing.TB) {
	t.Helper()
	c.Run(t, "kube-scheduler", nil, "kube-scheduler", "--kubeconfig="+c.Admin, "--leader-elect=false", "--secure-port=0")
}

// Kubectl runs kubectl as the administrator, in Namespace, and returns its output.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	return c.client(t, "kubectl", args)
}

// Helm is Kubectl for helm.
func (c *Cluster) Helm(t testing.TB, args ...string) string {
	t.Helper()
	return c.client(t, "helm", args)
}

// Apply creates or updates the objects of a YAML text.
func (c *Cluster) Apply(t testing.TB, manifest string) {
	t.Helper()
	c.Kubectl(t, "apply", "--filename", c.WriteFile(t, rand.Text()+".yaml", manifest))
}

func (c *Cluster) client(t testing.TB, program string, args []string) string {
	t.Helper()
	cmd := exec.Command(program, append([]string{"--namespace=" + Namespace}, args...)...)
	cmd.Env = []string{"HOME=" + c.dir, "KUBECONFIG=" + c.Admin}
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, out, &complaints)
	}
	return string(out)
}

// Credentials returns a kubeconfig file for a service account in Namespace.
func (c *Cluster) Credentials(t testing.TB, account string) string {
	t.Helper()
	path, err := c.credentials(t.Context(), account)
	Must(t, err)
	return path
}

func (c *Cluster) credentials(ctx context.Context, account string) (string, error) {
	request, err := c.Client.CoreV1().ServiceAccounts(Namespace).CreateToken(ctx, account, &authv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return c.kubeconfig(request.Status.Token)
}

// SchedulerEnv is the environment in which a scheduler runs as a service account.
func (c *Cluster) SchedulerEnv(t testing.TB, account string) []string {
	t.Helper()
	return []string{"NAMESPACE=" + Namespace, "KUBECONFIG=" + c.Credentials(t, account)}
}

// kubeconfig never rewrites a file, which a starting program may be reading.
func (c *Cluster) kubeconfig(token string) (string, error) {
	path := filepath.Join(c.dir, rand.Text()+".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: c.server, CertificateAuthority: filepath.Join(c.dir, "apiserver.crt")}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path)
}

// WriteFile returns the path of a new file that lasts as long as the cluster.
func (c *Cluster) WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(c.dir, name)
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
