package store

import (
	"strings"
	"sync"
)

// memory is the Backend of a store that is not durable. It carries usage from one
// registration of a resource manager to the next.
type memory struct{ records sync.Map }

type memoryKey struct {
	kind Kind
	name string
}

func (m *memory) List(kind Kind, prefix string, each func(name string, value []byte) error) error {
	for stored, value := range m.records.Range {
		if key := stored.(memoryKey); key.kind == kind && strings.HasPrefix(key.name, prefix) {
			if err := each(key.name, value.([]byte)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *memory) Put(kind Kind, name string, value []byte) error {
	m.records.Store(memoryKey{kind, name}, value)
	return nil
}

func (m *memory) Delete(kind Kind, name string) error {
	m.records.Delete(memoryKey{kind, name})
	return nil
}

func (m *memory) Close() error { return nil }
