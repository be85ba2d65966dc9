package diff

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/allot-scheduler/allot/pkg/core"
	"github.com/allot-scheduler/allot/test/peer"
)

// Each play has a process of its own, since YuniKorn keeps process-wide state and
// some scenarios crash it. The test binary is that process when coreVariable is set.
const coreVariable = "ALLOT_DIFF_CORE"

const (
	// These end an outcome, and the play.
	crashed = "crash"
	hung    = "hang"

	// hangPatience is spent where a hang is expected.
	hangPatience = 2 * time.Second
)

// Only a test that fails spends its patience. The longest timer takes 30 s.
var patience = flag.Duration("patience", 50*time.Second, "how long to wait for the outcome of a step")

func TestMain(m *testing.M) {
	flag.Parse()
	if name := os.Getenv(coreVariable); name != "" {
		playFromStdin(coreName(name))
		return
	}
	m.Run()
}

// playFromStdin reads a scenario and writes the outcome of each step.
func playFromStdin(name coreName) {
	var s scenario
	must(0, json.NewDecoder(os.Stdin).Decode(&s))
	p := &player{name: name, shim: newShim(), start: time.Now()}
	if name == peerCore {
		p.core = peer.Start()
	} else {
		p.core = must(core.Start(core.Options{}))
	}
	report := func(last ...string) {
		p.shim.update(func() {
			must(0, json.NewEncoder(os.Stdout).Encode(append(p.shim.outcome, last...)))
			p.shim.outcome = nil
		})
	}
	for _, step := range s.Steps {
		limit := *patience
		if slices.Contains(step.Want[name], hung) {
			limit = hangPatience
		}
		played := make(chan struct{})
		go func() {
			p.play(step)
			close(played)
		}()
		select {
		case <-played:
			report()
		case <-time.After(limit):
			report(hung)
			return
		}
	}
}

// play returns the outcome of each step up to the first crash or hang.
func play(t *testing.T, name coreName, s *scenario) (outcomes [][]string) {
	var stderr bytes.Buffer
	child := exec.CommandContext(t.Context(), must(os.Executable()), "-patience", patience.String())
	child.Env = append(os.Environ(), coreVariable+"="+string(name))
	child.Stdin, child.Stderr = bytes.NewReader(must(json.Marshal(s))), &stderr
	stdout, err := child.Output()
	for decoder := json.NewDecoder(bytes.NewReader(stdout)); decoder.More(); {
		var outcome []string
		must(0, decoder.Decode(&outcome))
		outcomes = append(outcomes, outcome)
	}
	switch {
	case err == nil:
	case name == allotCore:
		t.Errorf("%s: %v\n%s", name, err, &stderr)
	case bytes.Contains(stderr.Bytes(), []byte("panic: ")):
		t.Logf("%s: %s", name, bytes.SplitN(stderr.Bytes(), []byte("\n"), 2)[0])
		outcomes = append(outcomes, []string{crashed})
	case len(outcomes) == 0:
		t.Errorf("%s: %v\n%s", name, err, &stderr)
	}
	return outcomes
}
