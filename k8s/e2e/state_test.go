//go:build e2e

package e2e

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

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

		// Once the pods are gone, only the stored history can tell the next leader of them.
		s.clear()
		s.ledgersAgree()
		before := operate("usage", "--by=user")
		current.Stop(syscall.SIGTERM)
		b.awaitLeader(t, current)
		if after := operate("usage", "--by=user"); after != before || !strings.Contains(after, w.User) {
			t.Errorf("usage was\n%s\nand after a change of leader it is\n%s", before, after)
		}

	})
}
