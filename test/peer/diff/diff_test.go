package diff

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// sideBySide is well above the number of processors, because plays mostly wait.
const sideBySide = 8

// runAll runs a subtest for each scenario, several at a time.
func runAll(t *testing.T, scenarios []*scenario, check func(*testing.T, *scenario)) {
	var running sync.WaitGroup
	turns := make(chan struct{}, sideBySide)
	for _, s := range scenarios {
		turns <- struct{}{}
		running.Go(func() {
			defer func() { <-turns }()
			t.Run(s.Name, func(t *testing.T) { check(t, s) })
		})
	}
	running.Wait()
}

func playOnBoth(t *testing.T, s *scenario) map[coreName][][]string {
	var onAllot [][]string
	var playing sync.WaitGroup
	playing.Go(func() { onAllot = play(t, allotCore, s) })
	onPeer := play(t, peerCore, s)
	playing.Wait()
	return map[coreName][][]string{allotCore: onAllot, peerCore: onPeer}
}

func TestScenarios(t *testing.T) {
	t.Parallel()
	var all []*scenario
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		scenarios, err := parseScenarios(string(must(os.ReadFile(path))))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, s := range scenarios {
			s.Name = strings.TrimSuffix(filepath.Base(path), ".txt") + "/" + s.Name
		}
		all = append(all, scenarios...)
	}
	if len(all) == 0 {
		t.Fatal("testdata holds no scenario")
	}
	runAll(t, all, func(t *testing.T, s *scenario) {
		for name, outcomes := range playOnBoth(t, s) {
			for i, outcome := range outcomes {
				if got, want := canonical(outcome), canonical(s.Steps[i].Want[name]); got != want {
					t.Errorf("line %d: %s gives\n\t%s\nwant\n\t%s", s.Steps[i].Line, name, got, want)
					break
				}
			}
		}
	})
}
