package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// record is a value in the file. The JSON names below are the format:
// they are kept apart from the model's types so that those can change.
type record interface {
	// load checks the record and adds it to the store's memory.
	load(s *Store, seq uint64) error
}

// checkText refuses what JSON would give back changed.
func checkText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%w: %q is not UTF-8", msg.ErrInvalid, text)
		}
	}
	return nil
}

type reservationRecord struct {
	RM        string            `json:"rm"`
	Partition string            `json:"partition"`
	ID        string            `json:"id"`
	Node      string            `json:"node,omitempty"`
	Queue     string            `json:"queue,omitempty"`
	Resources map[string]int64  `json:"resources,omitempty"`
	Labels    map[string]string `json:"labels,omitempty"`
	Refines   string            `json:"refines,omitempty"`
	// These came with format 2.
	Nodes []string `json:"nodes,omitempty"`
	From  string   `json:"from,omitempty"`
	Until string   `json:"until,omitempty"`
}

func newReservationRecord(rm string, r Reservation) *reservationRecord {
	return &reservationRecord{
		RM: rm, Partition: r.Partition, ID: r.ID, Node: r.Node, Nodes: r.Nodes, Queue: r.Queue, Resources: r.Resources,
		From: config.FormatTime(r.Window.From), Until: config.FormatTime(r.Window.Until), Labels: r.Labels, Refines: r.Refines,
	}
}

// needsFormat2 counts 1 for a reservation that a reader of format 1 would misread. It
// would skip the keys that it does not know, and keep a window for ever.
func needsFormat2(kind Kind, value []byte) int {
	var r reservationRecord
	if kind == Reservations && json.Unmarshal(value, &r) == nil && (len(r.Nodes) > 0 || r.Queue == "" || r.From != "" || r.Until != "") {
		return 1
	}
	return 0
}

func (r *reservationRecord) load(s *Store, seq uint64) error {
	window, err := config.ParseWindow(r.From, r.Until)
	spec := config.Reservation{
		ID: r.ID, Node: r.Node, Nodes: r.Nodes, Queue: r.Queue, Resources: r.Resources, Window: window, Labels: r.Labels, Refines: r.Refines,
	}
	switch fault := spec.NodesFault(); {
	case err != nil:
		return err
	case fault != "":
		return errors.New("it " + fault)
	case r.Partition == "" || r.ID == "" || len(spec.NodeIDs()) == 0 || spec.IsMaintenance() != (len(r.Resources) == 0):
		return errors.New("it needs a partition, an id, a node, and either a queue and resources or neither")
	}
	for name, amount := range r.Resources {
		if amount <= 0 {
			return fmt.Errorf("the amount of %q is %d", name, amount)
		}
	}
	if _, taken := s.Reservation(r.RM, r.Partition, r.ID); taken {
		return fmt.Errorf("an earlier record has the id %q", r.ID)
	}
	s.addReservation(r.RM, seq, Reservation{r.Partition, spec})
	return nil
}

type suspensionRecord struct {
	RM        string `json:"rm"`
	Partition string `json:"partition"`
	App       string `json:"application,omitempty"`
	Queue     string `json:"queue,omitempty"`
}

func newSuspensionRecord(rm string, s msg.Suspension) *suspensionRecord {
	return &suspensionRecord{RM: rm, Partition: s.Partition, App: s.App, Queue: s.Queue}
}

func (r *suspensionRecord) load(s *Store, seq uint64) error {
	if r.Partition == "" || (r.App == "") == (r.Queue == "") {
		return errors.New("it needs a partition, and either an application or a queue")
	}
	suspension := msg.Suspension{Partition: r.Partition, App: r.App, Queue: r.Queue}
	if s.Suspended(r.RM, suspension) {
		return errors.New("it repeats an earlier record")
	}
	s.addSuspension(r.RM, seq, suspension)
	return nil
}
