//go:build bench

package bench

import (
	"fmt"
	"syscall"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

// TestSwap migrates to Allot and back, changing nothing but the program. It is here
// because it needs YuniKorn.
func TestSwap(t *testing.T) {
	c := Start(t)
	c.Install(t)
	c.StartKubelet(t, "")
	_, err := c.Client.CoreV1().Nodes().Create(t.Context(), Node("node", Size{CPU: "32", Memory: "128Gi"}), metav1.CreateOptions{})
	Must(t, err)
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	w := Workload{App: "app", Queue: "root.batch", User: "alice", Size: Size{CPU: "1", Memory: "1Gi"}}

	for i, scheduler := range []string{"yunikorn", Native, "yunikorn"} {
		process := shipped(t, c, scheduler).start(t, c)
		_, err := pods.Create(t.Context(), w.Pod(metav1.NamespaceDefault), metav1.CreateOptions{})
		Must(t, err)
		Eventually(t, func() error {
			running, err := pods.List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(v1.PodRunning)})
			if err != nil {
				return err
			}
			if len(running.Items) != i+1 {
				return fmt.Errorf("under %s %d pods run, want %d", scheduler, len(running.Items), i+1)
			}
			return c.CheckLedgers(t.Context(), restAddr)
		})
		process.Stop(syscall.SIGTERM)
	}
}
