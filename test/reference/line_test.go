package reference

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/config"
)

// line is one step of a transcript: a verb, often a name, and then flags and
// key=value fields. It can be played in any state and without any of its fields,
// which is what lets a transcript shrink.
type line []string

func parseLine(text string) line { return strings.Fields(text) }

func (l line) String() string { return strings.Join(l, " ") }

func (l line) name() string {
	if len(l) < 2 {
		return ""
	}
	return l[1]
}

func (l line) has(flag string) bool { return slices.Contains(l, flag) }

func (l line) get(key string) string {
	for _, field := range l {
		if len(field) > len(key) && field[len(key)] == '=' && field[:len(key)] == key {
			return field[len(key)+1:]
		}
	}
	return ""
}

func (l line) number(key string) int64 {
	n, _ := strconv.ParseInt(l.get(key), 10, 64)
	return n
}

func (l line) duration(key string) time.Duration {
	d, _ := time.ParseDuration(l.get(key))
	return d
}

func (l line) size(key string) amounts { return parseBounds(l.get(key)).amounts }

// reservation reads a name such as n1/root.a.
func (l line) reservation() config.Reservation {
	node, queue, _ := strings.Cut(l.name(), "/")
	return config.Reservation{ID: l.name(), Node: node, Queue: queue, Refines: l.get("refines"), Resources: l.size("size").quantities()}
}
