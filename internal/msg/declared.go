package msg

import (
	"cmp"
	"strings"
)

// RuntimeTag declares the longest that an ask, or each ask of an application, will run.
const RuntimeTag = "allot-scheduler/runtime"

// fromLabel is put before a key by Apache's shim, when the tag comes from a pod's label.
const fromLabel = "kubernetes.io/label/"

// Declared is what the tags of an ask or application say about its scheduling.
type Declared struct {
	// Runtime is as it was written, and counts only if HasRuntime.
	Runtime    string
	HasRuntime bool
	Topology   Topology
}

// Topology is the node attributes whose value a gang's members must and should share.
type Topology struct{ Required, Preferred string }

// read takes in one tag. A tag of its own wins over one that comes from a label.
func (d *Declared) read(key, value string) {
	switch key {
	case RuntimeTag:
		d.Runtime, d.HasRuntime = value, true
	case fromLabel + RuntimeTag:
		if !d.HasRuntime {
			d.Runtime, d.HasRuntime = value, true
		}
	case TopologyRequired:
		d.Topology.Required = cmp.Or(strings.TrimSpace(value), d.Topology.Required)
	case fromLabel + TopologyRequired:
		d.Topology.Required = cmp.Or(d.Topology.Required, value)
	case TopologyPreferred:
		d.Topology.Preferred = cmp.Or(strings.TrimSpace(value), d.Topology.Preferred)
	case fromLabel + TopologyPreferred:
		d.Topology.Preferred = cmp.Or(d.Topology.Preferred, value)
	}
}

// Declared reads the ask's tags.
func (a *Ask) Declared() (d Declared) {
	for i := range a.Tags {
		d.read(a.Tags[i].Key, a.Tags[i].Value)
	}
	return d
}

// Declared reads the application's tags.
func (a *AddApp) Declared() (d Declared) {
	for key, value := range a.Tags {
		d.read(key, value)
	}
	return d
}
