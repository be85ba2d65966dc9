package reference

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// milestone is something that the runs must reach, or a check of it proves nothing.
// Each is declared beside the rule that it stands for.
type milestone string

var milestones []milestone

func newMilestone(text string) milestone {
	milestones = append(milestones, milestone(text))
	return milestone(text)
}

// counts say how often each milestone was reached.
type counts map[milestone]int

func (c counts) add(other counts) {
	for m, count := range other {
		c[m] += count
	}
}

func (c counts) String() string {
	var text strings.Builder
	for _, m := range milestones {
		fmt.Fprintf(&text, "\n%7d %s", c[m], m)
	}
	return text.String()
}

func (c counts) require(t *testing.T, wanted []milestone) {
	t.Helper()
	for _, m := range wanted {
		if c[m] == 0 {
			t.Errorf("no run reached this: %s", m)
		}
	}
}

// journal is what a run leaves behind: its trace, and how far it got.
type journal struct {
	m *model

	// progress counts placements, releases, changes of state and pruned queues.
	progress, steps int
	reached         counts
	trace           io.Writer // nil if none is kept
}

func (j *journal) reach(m milestone) { j.reached[m]++ }

func (j *journal) reachIf(reached bool, m milestone) {
	if reached {
		j.reach(m)
	}
}

func (j *journal) note(words ...string) {
	if j.trace != nil {
		fmt.Fprintf(j.trace, "    # %v: %s\n", j.m.now.Sub(epoch), strings.Join(words, " "))
	}
}
