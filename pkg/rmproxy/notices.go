package rmproxy

import (
	"strings"
	"sync"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/allot-scheduler/allot/internal/events"
)

const (
	eventInterval   = 2 * time.Second
	maxMessageBytes = 1024
	// needsNodesReason is part of the protocol.
	needsNodesReason = "request is waiting for cluster resources become available"
)

// notices wait for the two callbacks that may block for long, and therefore run
// off the loop.
type notices struct {
	mu sync.Mutex
	// useful are the events that a shim publishes; they go ahead of the others.
	useful, others []events.Event
	capacity       int
	needs          []need

	hasEvents, hasNeeds chan struct{}
}

type need struct{ app, key string }

func newNotices() notices {
	return notices{hasEvents: make(chan struct{}, 1), hasNeeds: make(chan struct{}, 1)}
}

func signal(token chan struct{}) {
	select {
	case token <- struct{}{}:
	default:
	}
}

func (n *notices) addNeed(ask need) {
	n.mu.Lock()
	n.needs = append(n.needs, ask)
	n.mu.Unlock()
	signal(n.hasNeeds)
}

func isUseful(e *events.Event) bool {
	return e.Type == events.Request || e.Type == events.Node &&
		(e.Change == events.Add && e.Detail == events.NoDetail || e.Detail == events.NodeDecommission)
}

func (n *notices) addEvents(batch []events.Event, capacity int) {
	n.mu.Lock()
	wasEmpty := len(n.useful)+len(n.others) == 0
	n.capacity = capacity
	for i := range batch {
		list := &n.others
		if isUseful(&batch[i]) {
			list = &n.useful
		}
		if len(*list) < capacity {
			*list = append(*list, batch[i])
		}
	}
	n.mu.Unlock()
	if wasEmpty {
		signal(n.hasEvents)
	}
}

func (n *notices) takeEvents() []events.Event {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := append(n.useful, n.others...)
	n.useful, n.others = nil, nil
	return taken[:min(len(taken), n.capacity)]
}

func (n *notices) takeNeeds() []need {
	n.mu.Lock()
	defer n.mu.Unlock()
	taken := n.needs
	n.needs = nil
	return taken
}

func (m *manager) publishEvents() {
	if len(m.events.Events) == 0 {
		return
	}
	if m.settings.Enabled {
		m.ring.Append(m.names, m.events.Events)
		if !m.shim.remote {
			m.notices.addEvents(m.events.Events, m.settings.RequestCapacity)
		}
	}
	m.events.Reset()
}

func await[T any](m *manager, c <-chan T) bool {
	select {
	case <-c:
		return true
	case <-m.ctx.Done():
		return false
	}
}

func (m *manager) sendEvents() {
	for await(m, m.notices.hasEvents) && await(m, time.After(eventInterval)) {
		taken := m.notices.takeEvents()
		records := make([]*si.EventRecord, len(taken))
		for i, e := range taken {
			records[i] = &si.EventRecord{
				Type:              si.EventRecord_Type(e.Type),
				EventChangeType:   si.EventRecord_ChangeType(e.Change),
				EventChangeDetail: si.EventRecord_ChangeDetail(e.Detail),
				ObjectID:          e.Object,
				ReferenceID:       e.Reference,
				Message:           eventMessage(e.Message),
				TimestampNano:     e.Time,
				Resource:          m.wireResource(e.Resource),
			}
		}
		if len(records) > 0 {
			m.callback.SendEvent(records)
		}
	}
}

// eventMessage escapes a message, which the Kubernetes shim uses as a format string,
// and cuts it without splitting a character or an escape.
func eventMessage(text string) string {
	text = strings.ReplaceAll(text, "%", "%%")
	if len(text) <= maxMessageBytes {
		return text
	}
	return strings.TrimRight(strings.ToValidUTF8(text[:maxMessageBytes], ""), "%")
}

func (m *manager) sendNeeds() {
	for await(m, m.notices.hasNeeds) {
		for _, ask := range m.notices.takeNeeds() {
			if m.ctx.Err() != nil {
				return
			}
			m.callback.UpdateContainerSchedulingState(&si.UpdateContainerSchedulingStateRequest{
				ApplicationID: ask.app,
				AllocationKey: ask.key,
				State:         si.UpdateContainerSchedulingStateRequest_FAILED,
				Reason:        needsNodesReason,
			})
		}
	}
}
