// Package store keeps what must outlast a registration: the reservations and suspensions
// that operators set at run time, and the history of usage. The first two are held in
// memory, and each change is written to a Backend before it takes effect. Open gives the
// backend of a state directory, whose format docs/server.md describes.
package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/allot-scheduler/allot/internal/config"
	"github.com/allot-scheduler/allot/internal/msg"
)

// Reservation is a run-time reservation in its partition.
type Reservation struct {
	Partition string
	config.Reservation
}

// Store is safe for concurrent use. It keeps the maps that it is given and hands
// the same ones out: nobody may change them.
type Store struct {
	// writing orders changes and is held across the disk write. reading guards
	// managers alone, so that a reader never waits for the disk.
	writing  sync.Mutex
	reading  sync.RWMutex
	managers map[string]*manager
	lastSeq  uint64
	backend  Backend
}

// manager holds the records of one resource manager under their sequence numbers.
type manager struct {
	reservations map[reservationKey]numbered
	suspensions  map[msg.Suspension]uint64
}

type reservationKey struct{ partition, id string }

type numbered struct {
	seq uint64
	Reservation
}

// InMemory returns a store that lasts as long as the process.
func InMemory() *Store { return &Store{managers: map[string]*manager{}, backend: &memory{}} }

// New loads a store from a backend, which Close then closes. A bad record is ErrDamaged.
func New(backend Backend) (*Store, error) {
	s := &Store{managers: map[string]*manager{}, backend: backend}
	for _, kind := range []Kind{Reservations, Suspensions} {
		if err := backend.List(kind, "", func(name string, value []byte) error { return s.load(kind, name, value) }); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Attach makes a store that is in memory, and so far empty, into what New would return. After
// an error it is as it was.
func (s *Store) Attach(backend Backend) error {
	loaded, err := New(backend)
	if err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	s.reading.Lock()
	defer s.reading.Unlock()
	s.managers, s.lastSeq, s.backend = loaded.managers, loaded.lastSeq, backend
	return nil
}

// IsDurable reports whether the store outlasts the process.
func (s *Store) IsDurable() bool {
	s.reading.RLock()
	defer s.reading.RUnlock()
	_, inMemory := s.backend.(*memory)
	return !inMemory
}

// Close releases the backend. Later changes to a durable store fail.
func (s *Store) Close() error {
	s.reading.RLock()
	defer s.reading.RUnlock()
	return s.backend.Close()
}

// Reservations lists a resource manager's reservations, oldest first, so that
// each comes after the one it refines.
func (s *Store) Reservations(rm string) []Reservation {
	s.reading.RLock()
	defer s.reading.RUnlock()
	all := slices.SortedFunc(maps.Values(s.find(rm).reservations), func(a, b numbered) int {
		return cmp.Compare(a.seq, b.seq)
	})
	var list []Reservation
	for _, r := range all {
		list = append(list, r.Reservation)
	}
	return list
}

// Reservation returns one reservation by its ID.
func (s *Store) Reservation(rm, partition, id string) (Reservation, bool) {
	s.reading.RLock()
	defer s.reading.RUnlock()
	r, ok := s.find(rm).reservations[reservationKey{partition, id}]
	return r.Reservation, ok
}

// Suspensions lists a resource manager's suspensions, oldest first.
func (s *Store) Suspensions(rm string) []msg.Suspension {
	s.reading.RLock()
	defer s.reading.RUnlock()
	seqs := s.find(rm).suspensions
	return slices.SortedFunc(maps.Keys(seqs), func(a, b msg.Suspension) int {
		return cmp.Compare(seqs[a], seqs[b])
	})
}

// Suspended reports whether the suspension is stored.
func (s *Store) Suspended(rm string, suspension msg.Suspension) bool {
	s.reading.RLock()
	defer s.reading.RUnlock()
	_, ok := s.find(rm).suspensions[suspension]
	return ok
}

// Put adds a reservation, or replaces the one with its ID and keeps that one's age.
func (s *Store) Put(rm string, r Reservation) error {
	texts := append([]string{rm, r.Partition, r.ID, r.Node, r.Queue, r.Refines}, r.Nodes...)
	texts = slices.AppendSeq(slices.AppendSeq(slices.AppendSeq(texts, maps.Keys(r.Resources)), maps.Keys(r.Labels)), maps.Values(r.Labels))
	if err := checkText(texts...); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	old := s.find(rm).reservations[reservationKey{r.Partition, r.ID}]
	seq := cmp.Or(old.seq, s.lastSeq+1)
	return s.commit(Reservations, seq, newReservationRecord(rm, r), func() { s.addReservation(rm, seq, r) })
}

// Delete drops a reservation, if it is there.
func (s *Store) Delete(rm, partition, id string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	held, key := s.find(rm).reservations, reservationKey{partition, id}
	r, ok := held[key]
	if !ok {
		return nil
	}
	return s.commit(Reservations, r.seq, nil, func() { delete(held, key) })
}

// SetSuspended adds or drops a suspension. It writes nothing if that is no change.
func (s *Store) SetSuspended(rm string, suspension msg.Suspension, suspended bool) error {
	if s.Suspended(rm, suspension) == suspended {
		return nil // without waiting for another resource manager's write
	}
	if err := checkText(rm, suspension.Partition, suspension.App, suspension.Queue); err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	held := s.find(rm).suspensions
	seq, ok := held[suspension]
	switch {
	case ok == suspended:
		return nil
	case ok:
		return s.commit(Suspensions, seq, nil, func() { delete(held, suspension) })
	}
	seq = s.lastSeq + 1
	return s.commit(Suspensions, seq, newSuspensionRecord(rm, suspension), func() { s.addSuspension(rm, seq, suspension) })
}

// commit writes one record, or deletes it if r is nil, and only then changes memory.
func (s *Store) commit(kind Kind, seq uint64, r record, change func()) error {
	if err := s.write(kind, strconv.FormatUint(seq, 10), r); err != nil {
		return err
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	change()
	return nil
}

// find gives an empty manager for an unknown name.
func (s *Store) find(rm string) manager {
	if m := s.managers[rm]; m != nil {
		return *m
	}
	return manager{}
}

func (s *Store) findOrAdd(rm string) *manager {
	if s.managers[rm] == nil {
		s.managers[rm] = &manager{reservations: map[reservationKey]numbered{}, suspensions: map[msg.Suspension]uint64{}}
	}
	return s.managers[rm]
}

func (s *Store) addReservation(rm string, seq uint64, r Reservation) {
	s.findOrAdd(rm).reservations[reservationKey{r.Partition, r.ID}] = numbered{seq, r}
	s.lastSeq = max(s.lastSeq, seq)
}

func (s *Store) addSuspension(rm string, seq uint64, suspension msg.Suspension) {
	s.findOrAdd(rm).suspensions[suspension] = seq
	s.lastSeq = max(s.lastSeq, seq)
}

func (s *Store) write(kind Kind, name string, r record) error {
	if r == nil {
		return s.backend.Delete(kind, name)
	}
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return s.backend.Put(kind, name, value)
}

// load takes in a reservation or a suspension, whose name is its sequence number.
func (s *Store) load(kind Kind, name string, value []byte) error {
	var r record = &reservationRecord{}
	if kind == Suspensions {
		r = &suspensionRecord{}
	}
	seq, err := strconv.ParseUint(name, 10, 64)
	if err == nil {
		err = json.Unmarshal(value, r)
	}
	if err == nil {
		err = r.load(s, seq)
	}
	if err != nil {
		return damage("record %s of %s: %v", name, kind, err)
	}
	return nil
}
