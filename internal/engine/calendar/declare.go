package calendar

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Runtime returns the run time that tags declare, in seconds, or 0 if they declare none.
// One that is over the queue's runtime.max is returned with the error.
func Runtime(tags *msg.Declared, leaf *books.Queue) (uint32, error) {
	if !tags.HasRuntime {
		return 0, nil
	}
	runtime, err := time.ParseDuration(strings.TrimSpace(tags.Runtime))
	if err != nil || runtime <= 0 {
		return 0, fmt.Errorf("%s is %.64q, not a positive duration with a unit such as 90m or 48h", msg.RuntimeTag, tags.Runtime)
	}
	if most := leaf.Policy.MaxRuntime; most > 0 && runtime > most {
		return books.Seconds(runtime), fmt.Errorf("%s is %s, more than the runtime.max of queue %s, %s", msg.RuntimeTag, runtime, leaf.Path, most)
	}
	return books.Seconds(runtime), nil
}
