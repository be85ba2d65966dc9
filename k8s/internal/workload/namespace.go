package workload

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"

	"github.com/allot-scheduler/allot/internal/resource"
)

// Quota is what a namespace's annotations give the queue that is made for it.
type Quota struct {
	Max, Guaranteed resource.Vector
	// Names is the table of both vectors.
	Names       *resource.Names
	MaxApps     uint64
	ParentQueue string
}

// QuotaOf reads a namespace. The error names each annotation that is malformed.
func QuotaOf(namespace *v1.Namespace) (Quota, error) {
	annotations := namespace.Annotations
	q := Quota{Names: resource.NewNames(), ParentQueue: annotations[yunikorn+"parentqueue"]}
	var faults []error
	check := func(key string, err error) {
		if err != nil {
			faults = append(faults, fmt.Errorf("annotation %s of namespace %s is malformed: %w", key, namespace.Name, err))
		}
	}
	vector := func(key string, list v1.ResourceList) resource.Vector {
		if text := annotations[key]; text != "" {
			list = nil
			check(key, json.Unmarshal([]byte(text), &list))
		}
		for name, quantity := range list {
			if quantity.Sign() < 0 {
				check(key, fmt.Errorf("%s is negative", name))
			}
		}
		v, err := q.Names.Vector(inEngineUnits(list))
		if check(key, err); len(v.Positive()) == 0 {
			return nil // as in YuniKorn, all zeros are no quota
		}
		return v
	}
	older := v1.ResourceList{}
	for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
		if key := yunikorn + "namespace.max." + string(name); annotations[key] != "" && annotations[yunikorn+"namespace.quota"] == "" {
			quantity, err := apiresource.ParseQuantity(strings.TrimSpace(annotations[key]))
			check(key, err)
			older[name] = quantity
		}
	}
	q.Max, q.Guaranteed = vector(yunikorn+"namespace.quota", older), vector(yunikorn+"namespace.guaranteed", nil)
	if key := yunikorn + "namespace.maxApps"; annotations[key] != "" {
		var err error
		q.MaxApps, err = strconv.ParseUint(strings.TrimSpace(annotations[key]), 10, 63)
		check(key, err)
	}
	return q, errors.Join(faults...)
}
