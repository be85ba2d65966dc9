//go:build e2e

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/allot-scheduler/allot/internal/store"
	"github.com/allot-scheduler/allot/internal/view"
	"github.com/allot-scheduler/allot/k8s/internal/state"
	. "github.com/allot-scheduler/allot/k8s/internal/testbed"
)

const operatorToken = "let-me-in"

// asOperator runs the command line against the leader, as through a port-forward.
func (b *bed) asOperator(token string, args ...string) (string, error) {
	cmd := exec.Command(Built("allot"), append(args, "--server=http://"+b.addr)...)
	cmd.Env = []string{"ALLOT_TOKEN=" + token}
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("allot %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// expectOutput waits until a command that needs no token prints all the words.
func (s scenario) expectOutput(args []string, words ...string) {
	s.Helper()
	Eventually(s, func() error {
		out, err := s.asOperator("", args...)
		if err == nil && !hasWords(out, words) {
			err = fmt.Errorf("allot %s lacks some of %q:\n%s", strings.Join(args, " "), words, out)
		}
		return err
	})
}

// storedStateSurvives sets a reservation and a suspension, and kills the leader.
func (b *bed) storedStateSurvives(t *testing.T, current *Container) {
	b.play(t, "stored", func(s scenario) {
		operate := func(args ...string) string {
			t.Helper()
			out, err := b.asOperator(operatorToken, args...)
			Must(t, err)
			return out
		}
		node := s.addNode("1", fourCores)
		w := Workload{App: "stored", Queue: "root.foreign", User: "stored-user", Size: oneCore}
		s.submit(w, 1)
		s.expect(w, 1, 0)
		if _, err := b.asOperator("wrong", "suspend", "--queue", w.Queue); err == nil || !strings.Contains(err.Error(), "did not accept the token") {
			t.Errorf("a wrong token got %v", err)
		}
		operate("reserve", "kept", "vcore=2", "--queue", "root.failover", "--node", node)
		operate("suspend", "--queue", w.Queue)
		s.submit(w, 3)
		s.expect(w, 1, 3)

		current.Stop(syscall.SIGKILL)
		s.setHolder("")
		current = b.awaitLeader(t, current)
		s.expect(w, 1, 3)
		operate("resume", "--queue", w.Queue)
		s.expect(w, 2, 2)
		operate("unreserve", "kept")
		s.expect(w, 4, 0)

		// Usage counts whole seconds, and all of the above can take less than one.
		s.expectOutput([]string{"usage", "--by=user", w.User}, w.User)
		// Once the pods are gone, only the stored history can tell the next leader of them.
		s.clear()
		s.ledgersAgree()
		before := operate("usage", "--by=user", w.User)
		current.Stop(syscall.SIGTERM)
		b.awaitLeader(t, current)
		if after := operate("usage", "--by=user", w.User); after != before || !strings.Contains(after, w.User) {
			t.Errorf("usage was\n%s\nand after a change of leader it is\n%s", before, after)
		}
	})
}

// meteredWork is a plain pod and a gang of one user, which run through every change of leader.
type meteredWork struct {
	scenario
	plain, gang Workload
}

func (b *bed) startMeteredWork(t *testing.T) meteredWork {
	s := b.newScenario(t, "metered")
	m := meteredWork{s, s.workload("plain", "metered-user"), s.workload("gang", "metered-user")}
	s.addNode("1", roomy)
	s.submit(m.plain, 1)
	s.submit(m.gang, 2, inGang(2, 300))
	s.expect(m.plain, 1, 0)
	s.expect(m.gang, 2, 0)
	// The first save is made in the background.
	Eventually(t, func() error {
		if native && b.Kubectl(t, "get", "configmaps", "--output=name", "--selector="+state.Label+"="+string(store.Usage)) == "" {
			return errors.New("no usage is stored")
		}
		return nil
	})
	return m
}

// expectChargedOnce compares the user's history with the times at which the API server bound
// the pods. Both are in whole seconds, and a pod is charged from just before its bind.
func (m meteredWork) expectChargedOnce() {
	pods := slices.Concat(m.pods(m.plain, v1.PodRunning), m.pods(m.gang, v1.PodRunning))
	ran := func() (seconds int64) {
		for _, pod := range pods {
			seconds += time.Now().Unix() - conditionOf(pod, v1.PodScheduled).LastTransitionTime.Unix()
		}
		return seconds
	}
	least := ran()
	out, err := m.asOperator("", "usage", "--by=user", "--json", "--from="+pods[0].CreationTimestamp.UTC().Format(time.DateOnly), m.plain.User)
	Must(m, err)
	most := ran() + 2*int64(len(pods))
	var history view.History
	if Must(m, json.Unmarshal([]byte(out), &history)); len(history.Items) != 1 || !history.Durable {
		m.Fatalf("the history is %s", out)
	}
	charged, err := history.Items[0].Seconds["pods"].Int64()
	if m.Logf("%d pods have run for %d s in all, and are charged %d s", len(pods), least, charged); err != nil || charged < least || charged > most {
		m.Errorf("want %d to %d s (%v)", least, most, err)
	}
}

// testLargeState stores records of the largest size, under the longest names, and more than
// one page of a list has. No scheduler may run meanwhile.
func (b *bed) testLargeState(t *testing.T) {
	config, err := clientcmd.BuildConfigFromFlags("", b.Credentials(t, Account))
	Must(t, err)
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	Must(t, err)
	backend, err := state.Open(t.Context(), client.CoreV1().ConfigMaps(Namespace))
	Must(t, err)

	const prefix = "large-"
	noise := make([]byte, store.MaxPiece)
	_, _ = rand.Read(noise) // it never fails
	want, got := map[string]string{}, map[string]string{}
	for i := range 100 {
		name, value := fmt.Sprintf("%s%054d", prefix, i), noise[:i]
		if i%50 == 0 {
			value = noise
		}
		want[name] = string(value)
		Must(t, backend.Put(store.Usage, name, value))
	}
	Must(t, backend.List(store.Usage, prefix, func(name string, value []byte) error {
		got[name] = string(value)
		return backend.Delete(store.Usage, name)
	}))
	if !maps.Equal(got, want) {
		t.Errorf("the %d records that came back are not the %d that were stored", len(got), len(want))
	}
}
