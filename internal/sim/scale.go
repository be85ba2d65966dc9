package sim

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/allot-scheduler/allot/internal/sim/workload"
)

const (
	// defaultSteps is the most steps that a range is cut into, unless it gives their size.
	defaultSteps = 12
	maxSizes     = 200
)

// Scale is the counts to try for one row of the nodes. The zero value tries none.
type Scale struct {
	Group  string
	Counts []int
}

var scaleSyntax = regexp.MustCompile(`^(.+)=(\d{1,9})\.\.(\d{1,9})(?::(\d{1,9}))?$`)

// ParseScale reads GROUP=FROM..TO or GROUP=FROM..TO:STEP. Both ends are always tried.
func ParseScale(text string) (Scale, error) {
	parts := scaleSyntax.FindStringSubmatch(text)
	if parts == nil {
		return Scale{}, errors.New("write the name of a row of the nodes and a range, such as gpu=4..16, or gpu=4..16:2 for steps of 2")
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(parts[i]) // the syntax allows digits only
		return n
	}
	from, to, step := number(2), number(3), number(4)
	if parts[4] == "" {
		step = max(1, (to-from+defaultSteps-1)/defaultSteps)
	}
	switch {
	case from >= to:
		return Scale{}, errors.New("the range must rise, as 4..16 does")
	case to > workload.MaxNodes:
		return Scale{}, fmt.Errorf("a run may have %d nodes at most", workload.MaxNodes)
	case step == 0 || (to-from+step-1)/step >= maxSizes:
		return Scale{}, fmt.Errorf("that is more than the limit of %d sizes; take larger steps", maxSizes)
	}
	scale := Scale{Group: parts[1]}
	for count := from; count < to; count += step {
		scale.Counts = append(scale.Counts, count)
	}
	scale.Counts = append(scale.Counts, to)
	return scale, nil
}
