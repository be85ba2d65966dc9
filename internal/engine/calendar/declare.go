package calendar

import (
	"fmt"
	"strings"
	"time"

	"github.com/allot-scheduler/allot/internal/engine/books"
	"github.com/allot-scheduler/allot/internal/msg"
)

// The tags that declare a run time. Apache's shim sends a pod's label as the second.
const (
	runtimeTag   = "allot-scheduler/runtime"
	runtimeLabel = books.LabelTag + runtimeTag
)

// DeclaredByAsk returns the run time in an ask's tags, in seconds, or 0 if there is none.
// One that is over the queue's runtime.max is returned with the error.
func DeclaredByAsk(tags []msg.Tag, leaf *books.Queue) (uint32, error) {
	var found *msg.Tag
	for i := range tags {
		if tag := &tags[i]; tag.Key == runtimeTag || tag.Key == runtimeLabel && found == nil {
			found = tag
		}
	}
	if found == nil {
		return 0, nil
	}
	return parseRuntime(found.Value, leaf)
}

// DeclaredByApp is DeclaredByAsk for an application, whose asks inherit it.
func DeclaredByApp(tags map[string]string, leaf *books.Queue) (uint32, error) {
	for _, key := range [...]string{runtimeTag, runtimeLabel} {
		if text, declared := tags[key]; declared {
			return parseRuntime(text, leaf)
		}
	}
	return 0, nil
}

func parseRuntime(text string, leaf *books.Queue) (uint32, error) {
	runtime, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || runtime <= 0 {
		return 0, fmt.Errorf("%s is %.64q, not a positive duration with a unit such as 90m or 48h", runtimeTag, text)
	}
	if most := leaf.Policy.MaxRuntime; most > 0 && runtime > most {
		return books.Seconds(runtime), fmt.Errorf("%s is %s, more than the runtime.max of queue %s, %s", runtimeTag, runtime, leaf.Path, most)
	}
	return books.Seconds(runtime), nil
}
