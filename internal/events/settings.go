package events

import (
	"errors"
	"fmt"
	"strconv"
)

// Settings are the event.* keys of a resource manager's extra configuration.
type Settings struct {
	Enabled           bool // event.trackingEnabled
	RequestCapacity   int  // event.requestCapacity: records in one call to the shim
	Capacity          int  // event.ringBufferCapacity
	MaxStreams        int  // event.maxStreams
	MaxStreamsPerHost int  // event.maxStreamsPerHost
	ResponseSize      int  // event.RESTResponseSize
}

func defaults() Settings {
	return Settings{
		Enabled:           true,
		RequestCapacity:   1000,
		Capacity:          100_000,
		MaxStreams:        100,
		MaxStreamsPerHost: 15,
		ResponseSize:      10_000,
	}
}

// ParseSettings reads the event.* keys. A key that is absent or has a bad value
// takes its default, and the error names each bad one.
func ParseSettings(extra map[string]string) (Settings, error) {
	s := defaults()
	var faults []error
	if text, ok := extra["event.trackingEnabled"]; ok {
		if enabled, err := strconv.ParseBool(text); err == nil {
			s.Enabled = enabled
		} else {
			faults = append(faults, fmt.Errorf("event.trackingEnabled: %q is neither true nor false", text))
		}
	}
	for _, key := range []struct {
		name  string
		least int
		value *int
	}{
		{"event.requestCapacity", 1, &s.RequestCapacity},
		{"event.ringBufferCapacity", 1, &s.Capacity},
		{"event.maxStreams", 0, &s.MaxStreams},
		{"event.maxStreamsPerHost", 0, &s.MaxStreamsPerHost},
		{"event.RESTResponseSize", 1, &s.ResponseSize},
	} {
		text, ok := extra[key.name]
		if !ok {
			continue
		}
		if n, err := strconv.Atoi(text); err == nil && n >= key.least {
			*key.value = n
		} else {
			faults = append(faults, fmt.Errorf("%s: %q is not a whole number of at least %d", key.name, text, key.least))
		}
	}
	return s, errors.Join(faults...)
}
